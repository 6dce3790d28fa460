// The types that the generated JavaScript shares. This file is not shipped.

/** DSH's own objects. Their shapes vary by version, so they are probed and not declared. */
export type Dsh = any

/** The parts of a Cordis context that the bridge uses. */
export interface Context {
  baseUrl?: string
  get(name: string): Dsh
  provide(name: string, service: object): unknown
  on(event: string, listener: (...args: Dsh[]) => unknown, options?: { prepend?: boolean }): () => void
  effect(start: () => () => unknown): unknown
  inject(services: string[], apply: (ctx: Context & Record<string, Dsh>) => void): unknown
}

export interface Panel {
  slot: string
  id: string
  label: string
  order: number
  script: string
}

export interface Route {
  path: string
  maxBody: number
  private: boolean
}

export interface Guard {
  name: string
  tools: string[]
  marker: string
  harmless: string[]
  timeoutMs: number
  watches: boolean
}

export interface Settings {
  title: string
  description: string
  path: string
  secrets: string[]
}

/** See declaration.go. */
export interface Declaration {
  package: string
  id: string
  setupTimeoutMs: number
  features: string[]
  exports: string[]
  tools: { name: string; description: string; schema: object; concurrent: boolean }[]
  commands: { name: string; nameKey?: string; description: string; hint?: string }[]
  routes: Route[]
  guards: Guard[]
  sections: { name: string; order: number; text: string; marker: string; rendered: boolean }[]
  panels: Panel[]
  settings: Settings | null
}

/** See Manifest in generate.go. */
export interface Manifest {
  protocol: number
  digest: string
  program: { path: string; args: string[] }
  fix: string
  declaration: Declaration
}

export interface CallOptions {
  signal?: AbortSignal
  timeoutMs?: number
}

/** The connection to one run of the Go program. */
export interface Peer {
  /** Rejects with Go's error, on cancellation, and when the program has gone. */
  call(method: string, body?: unknown, options?: CallOptions): Promise<any>
  /** Ordered with every other message. Never throws; false means that it was not sent. */
  notify(method: string, body?: unknown): boolean
  /** Aborted when this run of the program has gone. */
  readonly gone: AbortSignal
}

/** Answers Go. `signal` is aborted when Go cancels the request or goes away. */
export type Handler = (body: any, request: { signal: AbortSignal; peer: Peer }) => unknown

/** What each module in features/, and each installed Module, gets: `export function install(bridge)`. */
export interface Bridge {
  readonly ctx: Context
  readonly declaration: Declaration
  /** The row's config, unchecked. */
  readonly config: Dsh
  /** Handles Go's requests and notifications of a method, started in the order sent. */
  handle(method: string, handler: Handler): void
  /** Calls the running program. If there is none, rejects with an Unavailable that names the fix. */
  call(method: string, body?: unknown, options?: CallOptions & { onceConfigured?: boolean }): Promise<any>
  /** Runs each time that a run of the program ends, on disposal too. A rejection is reported. */
  onGone(listener: (peer: Peer) => unknown): void
  /** Tells the user on standard error, once. */
  warn(message: string): void
  /** Registers with a DSH service when it exists. A failure is reported, and never reaches DSH. */
  using(service: string, register: (service: Dsh, ctx: Context) => void): void
}
