// Preloaded into a real DSH, this shows the bridge the settings service of a later
// version: with no register, and with installSection if LATER_INSTALL_SECTION is set.

/** @typedef {import('../../js/types.js').Dsh} Dsh */

const { prototype } = (await import(String(process.env.LATER_SETTINGS_MODULE))).SettingsProvider
const { register } = prototype

// DSH's own plugins still need it.
Object.defineProperty(prototype, 'register', { get: () => (new Error().stack?.includes('/features/settings.js') ? undefined : register) })

if (process.env.LATER_INSTALL_SECTION) {
  /** @param {Dsh} owner @param {string} ns @param {unknown} schema @param {unknown} entry @param {Dsh} hooks */
  prototype.installSection = function (owner, ns, schema, entry, hooks) {
    const scope = register.call(this, ns, schema, { base: entry })
    hooks.setSource(() => scope.get())
    owner.effect(() => () => hooks.setSource(() => entry))
    hooks.onChange()
    scope.watch(() => hooks.onChange())
  }
}
