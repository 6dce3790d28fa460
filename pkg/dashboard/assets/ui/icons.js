import { svg } from '../dom.js'

/** Strokes on a grid of 16. */
const paths = {
  agora: 'M2 5.5 8 2l6 3.5zM3.5 8v4M8 8v4M12.5 8v4M2 14h12',
  overview: 'M2.5 2.5h4v6h-4zM9.5 2.5h4v3h-4zM9.5 8.5h4v5h-4zM2.5 11.5h4v2h-4z',
  approvals: 'M8 1.8 13 3.5V8c0 3-2.2 5.1-5 6.2C5.2 13.1 3 11 3 8V3.5zM5.8 8l1.6 1.6 2.8-3.1',
  dispatches: 'M14 2 2 6.8l4.8 2.4L9.2 14zM14 2 6.8 9.2',
  runs: 'M2 3.5h7M5 8h9M3.5 12.5h7',
  tasks: 'm2 4 1.3 1.3L5.5 3M2 11l1.3 1.3L5.5 10M8.5 4.5H14M8.5 11.5H14',
  governed: 'M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2M8 9.5v1.5',
  nodes: 'M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75h.01M5 11.25h.01',
  scorecards: 'M3 13.5v-4M8 13.5v-11M13 13.5v-7',
  outbox: 'M2 9.5v4h12v-4M8 10V2.5M5 5.5l3-3 3 3',
  theme: 'M13.5 9.5a5.8 5.8 0 1 1-7-7 5 5 0 0 0 7 7z',
  leave: 'M6 2.5H2.5v11H6M6.5 8H14M11 5l3 3-3 3',
  back: 'M10 3.5 5.5 8l4.5 4.5',
  next: 'M6 3.5 10.5 8 6 12.5',
  plus: 'M8 3v10M3 8h10',
  check: 'm3 8.5 3.2 3.2L13 4.5',
  close: 'm4 4 8 8M12 4l-8 8',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5 14 14',
  alert: 'M8 2 1.5 13.5h13zM8 6.5v3M8 11.5h.01',
  question: 'M2.5 2.5h11V11H7.5l-3 2.5V11h-2z',
  merge: 'M4 2v12M4 3.5C4 7 7 9 11 9M12.5 7.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z',
  terminal: 'm3 4.5 3.5 3.5L3 11.5M8.5 12H13',
  clock: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3l2 1.5',
  external: 'M9.5 2.5h4v4M13.5 2.5 7.5 8.5M11.5 10v3.5h-9v-9H6',
}

/** @typedef {keyof typeof paths} Icon */

/** A decoration, which screen readers pass over. @param {Icon} name */
export const icon = (name) => svg('svg', { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }))
