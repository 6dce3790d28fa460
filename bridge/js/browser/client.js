// The browser half. generate.go joins it with card.js into one classic script.

/** @param {import('../types.js').Declaration} declaration */
// biome-ignore lint/correctness/noUnusedVariables: the generated script calls it
function loadClient({ package: id, id: namespace, panels, settings }) {
  /** @typedef {import('../types.js').Dsh} Dsh */

  /** @param {Dsh} React @param {Dsh} ctx */
  function mount(React, ctx) {
    /** @param {{name: string} & Record<string, unknown>} options @param {unknown} component */
    const place = (options, component) => ctx.slots.inject(options.name, () => ctx.slots.register(options, component))
    /** @param {string} what */
    const report = (what) => (/** @type {unknown} */ error) => console.error(`${id}: ${what} failed to load`, error)

    for (const panel of panels) {
      /** @param {(host: {React: Dsh, ctx: Dsh}) => unknown} make */
      const definePanel = (make) => place({ name: panel.slot, id: panel.id, order: panel.order, label: () => panel.label }, make({ React, ctx }))
      try {
        // Compiled apart, so that a mistake in one panel breaks no other part of the page.
        new Function('definePanel', panel.script)(definePanel)
      } catch (error) {
        report(`the panel ${panel.id}`)(error)
      }
    }

    if (!settings) return
    const Card = settingsCard(React, settings)
    place({ name: 'settings.plugin.item', key: namespace }, Card)
    // DSH lists cards only for the settings that its store knows. Else we take a page.
    requestSettings(settings.path)
      .then(({ listed }) => {
        if (!listed) place({ name: 'settings.section', id: namespace, order: 50, label: () => settings.title }, () => React.createElement(Card, { alone: true }))
      })
      .catch(report('the settings'))
  }

  const loader = /** @type {Dsh} */ (window).__ModuleLoader__
  loader.load({
    id,
    /** @param {(name: string) => Dsh} require */
    factory: (require) => ({ inject: ['slots'], apply: (/** @type {Dsh} */ ctx) => mount(require('react'), ctx) }),
  })
}
