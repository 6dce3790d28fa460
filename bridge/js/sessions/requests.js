// Answers what DSH asks during Go's turns: approvals, questions and the model to use.

import { messageOf } from '../peer.js'

/** @import { Bridge, Dsh } from '../types.js' */
/** @import { Hold } from './hold.js' */

/** @param {Bridge} bridge @param {Map<string, Hold>} holds */
export function forwardRequests({ ctx }, holds) {
  /**
   * Takes over a waterfall for our turns. Without prepend the web app would get it first.
   * @param {string} event
   * @param {(hold: Hold, request: Dsh, next: () => Dsh) => unknown} answer
   */
  const intercept = (event, answer) => {
    /** @param {Dsh} request @param {() => Dsh} next */
    const listener = (request, next) => {
      const hold = holds.get(request.agent?.id)
      return hold?.ours && hold.agent === request.agent ? answer(hold, request, next) : next()
    }
    ctx.on(event, listener, { prepend: true })
  }
  /** @param {Hold} hold @param {unknown} questions @param {AbortSignal} signal */
  const ask = (hold, questions, signal) => hold.peer.call(`${hold.request.channel}/ask`, { questions }, { signal })

  intercept('approval/request', async (hold, { toolName, callId, reason, signal }) => {
    try {
      if (await hold.peer.call(`${hold.request.channel}/approve`, { toolName, callId, reason }, { signal })) return 'allowed-once'
    } catch (error) {
      if (!signal?.aborted) hold.refusals.set(callId, messageOf(error))
    }
    return 'rejected'
  })
  // Whatever the reason, DSH would tell the model that the user rejected the call.
  /** @param {Dsh} exec @param {Dsh} result @param {() => Dsh} next */
  const explain = (exec, result, next) => {
    const refusals = holds.get(exec.agent?.id)?.refusals
    const why = refusals?.get(exec.callId)
    refusals?.delete(exec.callId)
    return why && result.isError ? { kind: 'block', feedback: [{ type: 'text', text: `Error: ${why}` }] } : next()
  }
  ctx.on('tools/post-execute', explain, { prepend: true })
  intercept('user-questions/request', (hold, { questions, signal }) => ask(hold, questions, signal))
  // Hosts without that waterfall have one provider of answers, which is the web app.
  intercept('tools/execute', async (hold, exec, next) => {
    if (typeof ctx.get('userQuestions')?.registerProvider !== 'function') return next()
    if (exec.name === 'exit_plan_mode') throw new Error('nobody is there to review a plan; ask a question, or give it as your answer')
    if (exec.name !== 'ask_user_question') return next()
    return { isError: false, value: await ask(hold, exec.arguments?.questions, exec.signal), content: [] }
  })
  // A session that was already loaded has a model of its own.
  intercept('agent/request', async ({ route }, _request, next) => {
    const { reasoningEffort, ...config } = await next()
    const same = config.provider === route.provider && config.model === route.model
    return { ...config, ...(same && reasoningEffort && { reasoningEffort }), ...route }
  })
}
