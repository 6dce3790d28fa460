import { strings } from '../language.js'

export default strings({
  more: ['Show more', '显示更多'],
})
