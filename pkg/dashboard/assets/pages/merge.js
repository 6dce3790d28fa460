import { pageHeader } from '../ui.js'

export default () => pageHeader({ title: 'merge' })
