import { language } from '../language.js'
import { postOnce } from '../once.js'
import { el, field, input, path, select, textarea } from '../ui.js'
import t from './tasks.strings.js'

const types = ['general', 'implementation', 'quick', 'coding', 'coding_heavy', 'research', 'document', 'brainstorm']

/** Asks for a new task, and opens it. @param {import('../ui.js').App} app */
export async function createTask(app) {
  const post = postOnce(app)
  let id = ''
  const created = await app.confirm({
    title: t('new'),
    action: t('create'),
    body: [
      field(t('name'), input('title', { required: true })),
      field(t('optional', { label: t('description') }), textarea('description')),
      el('div', { className: 'grid', css: { '--column': '9rem' } },
        field(t('type'), select('type', types.map((type) => [type, t.of('type_', type)]))),
        field(t('priority'), select('priority', ['low', 'normal', 'high'].map((level) => [level, t.of('priority_', level)]), { value: 'normal' }))),
      field(t('optional', { label: t('project') }), input('project_id', { value: app.query.project })),
    ],
    async submit(values) {
      const task = await post('tasks', { ...values, project_id: values.project_id?.trim() || undefined, locale: language === 'zh' ? 'zh-CN' : 'en-US' })
      id = task.id
    },
  })
  if (created) app.go(path`tasks/${id}`)
}
