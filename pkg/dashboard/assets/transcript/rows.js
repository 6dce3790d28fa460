// How each kind of row in a transcript looks.
import { code, drawPiece, markdown } from '../markdown.js'
import { indent } from '../text.js'
import { dateTime, el, elapsed, icon, patch, principal, status } from '../ui.js'
import t from './transcript.strings.js'

/** @typedef {import('./log.js').Row} Row */
/** @typedef {import('../ui.js').Child} Child */

const previewLength = 200

/**
 * @param {import('./log.js').Attempt} attempt
 * @returns {import('./scroller.js').Painter<Row>}
 */
export const painterFor = (attempt) => ({
  size: (row) => (row.kind === 'text' ? row.piece.text.length : row.kind === 'steer' ? Math.min(row.text.length, 8000) : 0),
  draw(row) {
    const element = el('div', { className: row.kind === 'text' ? 'markdown' : `transcript-${row.kind}` })
    /** @type {unknown} */
    let drawn
    function update() {
      const version = `${row.open} ${stateOf(row, attempt)}`
      if (version !== drawn) patch(element, content(row, attempt, update))
      drawn = version
    }
    update()
    return { element, update }
  },
})

/** All that can change in a row. @param {Row} row @param {import('./log.js').Attempt} attempt */
function stateOf(row, attempt) {
  if (row.kind === 'text') return row.piece.text.length
  if (row.kind === 'tool') return row.result?.seq ?? attempt.stopped
  return row.kind === 'ask' && row.ask.status
}

/**
 * @param {Row} row @param {import('./log.js').Attempt} attempt @param {() => void} update
 * @returns {Child}
 */
function content(row, attempt, update) {
  /** The body is drawn only while it is open. @param {Child} summary @param {() => Child} body */
  const fold = (summary, body) => el('details', {
    className: 'disclosure',
    open: row.open,
    ontoggle({ currentTarget }) {
      row.open = /** @type {HTMLDetailsElement} */ (currentTarget).open
      update()
    },
  }, el('summary', {}, icon('next'), summary), row.open && el('div', { className: 'stack tight' }, body()))

  switch (row.kind) {
    case 'text':
      return drawPiece(row.piece)
    case 'thinking':
      return fold([name(t('thinking')), preview(row.text)], () => markdown(row.text))
    case 'tool':
      return fold([name(row.tool, 'mono'), preview(gist(row.call?.text ?? '')), callState(row, attempt.stopped)], () => [
        row.call?.text && input(row.call.text),
        row.result && code(row.result.text || t('noOutput'), t(row.result.is_error ? 'error' : 'result')),
      ])
    case 'ask':
      return fold(askSummary(row.ask), () => askBody(row.ask))
    case 'steer':
      return [el('p', { className: 'quiet small' }, t('steered')), markdown(row.text)]
    case 'late':
      return fold([name(t('late')), preview(row.text)], () => [el('p', { className: 'quiet small' }, t('lateWhy')), markdown(row.text)])
    default:
      return el('p', { className: 'transcript-note', title: dateTime(row.at) }, t(row.kind, { reason: row.reason ?? '' }))
  }
}

/** @param {string} text */
const name = (text, className = '') => el('span', { className: `transcript-name truncate ${className}` }, text)

/** @param {string} text */
const preview = (text) => el('span', { className: 'transcript-preview truncate' }, text.slice(0, previewLength))

/** @param {string} json */
const input = (json) => code(indent(json), t('input'), json)

/** The values of a call's arguments, which say more in a line than their names do. @param {string} json */
function gist(json) {
  try {
    const parsed = JSON.parse(json)
    return (typeof parsed === 'object' && Object.values(parsed).filter((value) => typeof value === 'string').join(' · ')) || json
  } catch {
    return json
  }
}

/** @param {import('./log.js').ToolRow} row @param {boolean} stopped */
function callState({ call, result }, stopped) {
  if (!result) return stopped ? status('unanswered', { label: t('noResult') }) : status('running')
  if (result.is_error) return status('failed')
  return el('span', { className: 'nowrap small tone-good transcript-done' },
    call && call.at !== result.at && elapsed(call.at, result.at), icon('check'), el('span', { className: 'unseen' }, t('done')))
}

/** @param {any} ask */
function askSummary({ call, questions, answers, status: state }) {
  const about = call ? `${call.tool} · ${gist(call.input)}` : [questions?.[0]?.text, answers?.[0] && answerText(answers[0])].filter(Boolean).join(' → ')
  return [name(t(call ? 'permission' : 'question')), preview(about), status(state)]
}

/** @param {any} answer */
const answerText = (answer) => [...(answer?.selected ?? []), answer?.text].filter(Boolean).join(', ')

/** @param {any} ask */
const askBody = ({ call, questions = [], answers = [], decided_by: by, decided_at: at, delegated, comment }) => [
  call && input(call.input),
  questions.map((/** @type {any} */ question) => {
    const answer = answers.find((/** @type {any} */ { id }) => id === question.id)
    return [markdown(question.text), answer && el('p', { className: 'prose' }, `→ ${answerText(answer)}`)]
  }),
  at && el('p', { className: 'quiet small prose' }, [by && principal(by), delegated && t('delegated'), dateTime(at), comment].filter(Boolean).join(' · ')),
]
