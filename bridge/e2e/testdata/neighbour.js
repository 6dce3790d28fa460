// Another plugin in the same DSH: it provides a service, lets some calls skip
// the other plugins' guards, and adds the sign-in check of later DSH versions.

/** @typedef {import('../../js/types.js').Dsh} Dsh */

export const name = 'neighbour'

/** @param {Dsh} ctx */
export function apply(ctx) {
  ctx.get('connection').requestRejection = (/** @type {Dsh} */ req) => (req.headers.cookie === 'signed=in' ? undefined : 401)
  const commands = new Map()
  ctx.provide('neighbour', {
    protocol: 'neighbour/v1',
    /** @param {number} a @param {number} b */
    add: async (a, b) => ({ sum: a + b }),
    refuse() {
      throw new Error('the neighbour refuses')
    },
    /** @param {Dsh} command */
    registerCommand(command) {
      commands.set(command.name, command)
      return () => commands.delete(command.name)
    },
    commands: () => [...commands.keys()],
    /** @param {string} name @param {string} input */
    run: (name, input) => commands.get(name).execute({ input }),
    /** @param {string} name @param {string} input */
    runAndForget(name, input) {
      commands.get(name).execute({ input })
    },
  })
  /** @param {Dsh} exec @param {() => unknown} next */
  const allow = (exec, next) => (JSON.stringify(exec.arguments).includes('skip-guards') ? { kind: 'allow' } : next())
  ctx.on('tools/pre-execute', allow, { prepend: true })
}
