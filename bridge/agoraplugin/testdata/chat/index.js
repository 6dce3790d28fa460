// A chat service with one bot. It drops no repeats, so each post that it records
// is one that Agora asked for. A test drives it with `/chat VERB ARGUMENT`.

export const name = 'test-chat'
export const inject = ['commands']

const place = { provider: 'discord', conversation_ref: 'general', thread_ref: 'thread-1', reply_to_message_ref: null }

/**
 * @param {any} ctx
 * @param {{protocol?: string} | undefined} config
 */
export function apply(ctx, config) {
  const joined = new Set()
  /** @type {{posted: boolean}[]} */
  const sends = []
  /** @type {Set<{execute: (invocation: object) => Promise<unknown>}>} */
  const commands = new Set()
  let failures = 0

  ctx.provide('dshImBridge', {
    protocol: config?.protocol ?? 'dsh-im.bridge/v1',
    listBots: () => [{ provider: 'discord', bot_ref: 'helper', connected: true, token: 'the-bot-secret' }],
    /** @param {string} id */
    resolveSession: (id) => (joined.has(id) ? { ...place, bot_ref: 'source', session_id: id, actor_ref: 'user-1' } : null),
    /** @param {object} message */
    async send(message) {
      const posted = failures === 0
      sends.push({ ...message, posted })
      if (posted) return { provider_message_refs: [`post-${sends.length}`] }
      failures--
      throw new Error('the chat is down')
    },
  })
  ctx.provide('dshImCommandGateway', {
    protocol: 'dsh-im.command-gateway/v1',
    /** @param {any} command */
    registerCommand(command) {
      commands.add(command)
      return () => commands.delete(command)
    },
  })

  /** @type {Record<string, (argument: string, session: string) => unknown>} */
  const verbs = {
    join: (_, session) => joined.add(session).size,
    fail(times) {
      failures = Number(times)
      return failures
    },
    sends: (key) => sends.filter((send) => JSON.stringify(send).includes(key)),
    type: (rawInput) => Promise.all([...commands].map((c) => c.execute({ rawInput, actorId: 'user-1', provider: 'discord', conversationRef: 'direct' }))),
  }
  ctx.commands.register({
    name: 'chat',
    description: 'Drive the test chat',
    input: { hint: 'verb' },
    /** @param {{rawInput: string, agent: {id: string}}} invocation */
    async handler({ rawInput, agent }) {
      const [verb = '', ...rest] = rawInput.trim().split(' ')
      return { kind: 'success', text: JSON.stringify(await verbs[verb]?.(rest.join(' '), agent.id)) }
    },
  })
}
