/**
 * Returns the items of every page of a list.
 * @param {import('./context.js').App} app @param {string} from @param {string} name of the answer's array @param {import('./context.js').Query} [query]
 * @returns {Promise<any[]>}
 */
export async function everyPage(app, from, name, query) {
  const items = []
  let cursor = ''
  do {
    const page = await app.api.get(from, { ...query, limit: 200, cursor })
    items.push(...page[name])
    cursor = page.next_cursor
  } while (cursor)
  return items
}
