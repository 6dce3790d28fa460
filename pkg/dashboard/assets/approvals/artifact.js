// The files that vouch for a merge. They never change, so a page reads each once.
import { badge, button, disclosure, el, messageOf, notice, number, path, Refusal } from '../ui.js'
import { readable, visible } from '../text.js'
import t from './approvals.strings.js'
import { dashboardLink } from './decision.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {{name: string, size_bytes: number, sha256: string}} Artifact */
/** @typedef {{record?: Artifact, text?: string, problem?: string}} Evidence */

const maxPreviewBytes = 64 * 1024

/** @type {WeakMap<App, Map<string, Evidence>>} */
const known = new WeakMap()

/** Reads what artifact() draws. Await it while loading, so that no card grows under a finger. @param {App} app @param {import('./merge.js').Merge[]} merges */
export async function loadArtifacts(app, merges) {
  const read = known.get(app) ?? new Map()
  known.set(app, read)
  const ids = new Set(merges.flatMap((merge) => merge.validation_artifacts.map(({ id }) => id)))
  await Promise.all([...ids].filter((id) => !read.get(id)?.record).map(async (id) => read.set(id, await evidenceOf(app, id))))
}

/** @param {App} app @param {string} id @returns {Promise<Evidence>} */
async function evidenceOf(app, id) {
  try {
    /** @type {Artifact} */
    const record = await app.api.get(path`artifacts/${id}`)
    const content = record.size_bytes <= maxPreviewBytes && await app.file?.(path`artifacts/${id}/content`)
    return { record, text: content ? textOf(await content.arrayBuffer()) : undefined }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    return { problem: error.status === 404 ? t('artifactGone') : messageOf(error) }
  }
}

/** Returns nothing for what is not text, whatever type its uploader claimed. @param {ArrayBuffer} bytes */
function textOf(bytes) {
  const text = new TextDecoder().decode(bytes)
  return text.includes('\0') || text.includes('\uFFFD') ? undefined : text
}

/** @param {App} app @param {string} id @param {string} place where the dashboard shows it */
export function artifact(app, id, place) {
  const { record, text, problem } = known.get(app)?.get(id) ?? {}
  if (!record) return notice('bad', el('span', { className: 'mono' }, id), ' ', problem)
  const { file } = app
  const small = record.size_bytes < 1000
  return el('div', { className: 'decision-artifact stack tight', key: id, version: id },
    el('div', { className: 'row spread' },
      el('span', { className: 'row' },
        el('span', { className: 'mono' }, visible(record.name)),
        el('span', { className: 'quiet small' }, number(record.size_bytes / (small ? 1 : 1000), { style: 'unit', unit: small ? 'byte' : 'kilobyte', unitDisplay: 'narrow', maximumFractionDigits: 0 })),
        el('span', { title: `SHA-256 ${record.sha256}` }, badge(record.sha256.slice(0, 12)))),
      file
        ? button(t('download'), async () => save(await file(path`artifacts/${id}/content`), record.name), { small: true })
        : dashboardLink(app, place, t('readInDashboard'))),
    text && disclosure(t('preview'), el('pre', { className: 'decision-scroll', tabIndex: 0 }, readable(text))))
}

/** @param {Blob} content @param {string} name */
function save(content, name) {
  // A blob's address has the dashboard's origin, so it must never have a type that a browser would show.
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }))
  el('a', { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
