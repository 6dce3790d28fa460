// What happened in a task's operation, from its assessment on.
import { ago, card, disclosure, el, pager, principal } from '../ui.js'
import { indent, visible } from '../text.js'
import t from './governed.strings.js'

/** @typedef {{seq: number, at: string, type: string, by?: string, detail: Record<string, unknown> | null}} Event */
/** @typedef {{events: Event[], next_cursor: string | null}} Trail */

/** @param {import('../ui.js').App} app @param {Trail} trail */
export const auditCard = (app, { events, next_cursor: next }) => card({ title: t('audit') },
  el('ol', { className: 'governed-audit' }, events.map(({ seq, at, type, by, detail }) => el('li', { key: seq },
    disclosure(
      el('span', { className: 'row spread' },
        el('span', {},
          el('span', { className: 'mono' }, type.replace(/^gac\//, '')),
          el('span', { className: 'quiet' }, [detail?.node_id, by && principal(by)].filter(Boolean).map((word) => ` · ${word}`))),
        el('span', { className: 'quiet small' }, ago(at))),
      el('pre', {}, visible(indent(JSON.stringify(detail ?? {})))))))),
  pager(app, next))
