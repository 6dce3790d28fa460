// A sidebar where there is room, and otherwise a bar whose sections scroll sideways.
import t from './app.strings.js'
import { el, patch } from './dom.js'
import { decisionsFor, decisionTopics } from './needs.js'
import { preferenceSwitches } from './preferences.js'
import { icon } from './ui/icons.js'

const sections = /** @type {const} */ (['overview', 'approvals', 'dispatches', 'runs', 'tasks', 'governed', 'nodes', 'scorecards', 'outbox'])

/**
 * @param {import('./context.js').App} app
 * @param {import('./context.js').Host} host
 * @param {{onpreference: (redraw: boolean) => void, onwaiting: (count: number) => void}} listeners
 */
export function navigation(app, host, { onpreference, onwaiting }) {
  const element = el('header', { className: 'sidebar' })
  const offered = sections.filter((name) => name !== 'outbox' || host.viewer.administer)
  let current = ''
  let waiting = 0

  const draw = () => patch(element,
    app.link('', [icon('agora'), 'Agora'], { className: 'brand' }),
    el('nav', { ariaLabel: t('sections') }, offered.map((name) =>
      app.link(name === 'overview' ? '' : name, [
        icon(name),
        el('span', {}, t(name)),
        name === 'approvals' && waiting > 0 && el('span', { className: 'count', title: t('waiting', { n: waiting }) }, waiting),
      ], { ariaCurrent: name === current ? 'page' : undefined }))),
    el('div', { className: 'account' },
      host.signOut && el('span', { className: 'who truncate' }, host.viewer.name),
      preferenceSwitches(host, onpreference),
      host.signOut && el('button', {
        className: 'button ghost', name: 'sign-out', title: t('signOut'), ariaLabel: t('signOut'), onclick: () => host.signOut?.().catch(app.toast),
      }, icon('leave'))))

  function centre() {
    const link = element.querySelector('[aria-current]')
    if (link instanceof HTMLElement) link.parentElement?.scrollTo({ left: link.offsetLeft + (link.offsetWidth - element.offsetWidth) / 2 })
  }
  new ResizeObserver(centre).observe(element)

  app.live(decisionTopics, async () => decisionsFor(app, (await app.api.get('overview')).needs), (count) => {
    if (count === waiting) return null
    waiting = count
    onwaiting(waiting)
    draw()
    centre()
    return null
  })

  return {
    element,
    /** @param {string} section */
    show(section) {
      current = section || 'overview'
      draw()
      centre()
    },
  }
}
