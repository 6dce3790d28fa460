/** A request that failed. Its status is HTTP's, or 0 if there was no answer. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status @param {{code?: string, field?: string}} [detail] */
  constructor(message, status, { code, field } = {}) {
    super(message)
    this.status = status
    this.code = code
    this.field = field
  }
}

/** Reports whether the same request may succeed later. @param {unknown} error */
export const isPassing = (error) => error instanceof Refusal && (error.status === 0 || error.status === 429 || error.status >= 500)

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error)).replace(/^[a-z]+\b/, (word) => word.charAt(0).toUpperCase() + word.slice(1))
