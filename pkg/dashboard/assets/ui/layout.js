import { el } from '../dom.js'
import { icon } from './icons.js'

/** @typedef {import('../dom.js').Child} Child */

/**
 * The top of every page. back is a link to the page above; a link among the actions has the class "button".
 * @param {{title: Child, back?: Child, badge?: Child, subtitle?: Child, actions?: Child}} parts
 */
export const pageHeader = ({ title, back, badge, subtitle, actions }) => el('header', { className: 'page-header' },
  back && el('div', { className: 'back', key: 'back' }, icon('back'), back),
  el('div', { className: 'page-title', key: 'title' },
    el('div', { className: 'row' }, el('h1', {}, title), badge),
    subtitle && el('p', { className: 'quiet' }, subtitle)),
  actions && el('div', { className: 'row', key: 'actions' }, actions))

/**
 * A box. With flush, its content reaches the edges, as a table should. Cards that come and go need a key or a title.
 * @param {{title?: Child, actions?: Child, flush?: boolean, tone?: import('./badges.js').Tone, key?: string}} options
 * @param {Child[]} children
 */
export const card = ({ title, actions, flush, tone, key }, ...children) =>
  el('section', { className: tone ? `card toned tone-${tone}` : 'card', key: key ?? (typeof title === 'string' ? title : undefined) },
    title && el('header', {}, el('h2', {}, title), actions && el('div', { className: 'row' }, actions)),
    el('div', { className: flush ? 'flush' : 'card-body' }, children))

/** Names and their values. A pair with no value is left out. @param {([string, Child] | false | null | undefined)[]} pairs */
export const facts = (pairs) => el('dl', { className: 'facts' }, pairs.map((pair) =>
  pair && (pair[1] || pair[1] === 0) && el('div', { key: pair[0] }, el('dt', {}, pair[0]), el('dd', {}, pair[1]))))

/** @param {Child} summary @param {Child[]} children */
export const disclosure = (summary, ...children) =>
  el('details', { className: 'disclosure' }, el('summary', {}, icon('next'), summary), el('div', { className: 'stack tight' }, children))
