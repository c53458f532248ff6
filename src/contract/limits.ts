export const MEGABYTE = 1024 * 1024;

/** What a caller may send or ask for. docs/settings.md lists these for users. */
export const LIMITS = {
  /** A JSON request body. */
  bodyBytes: 4 * MEGABYTE,
  /** The body of a route that takes many requests at once. */
  jointBodyBytes: 16 * MEGABYTE,
  uploadBytes: 50 * MEGABYTE,
  /** The most that Cloudflare Images decodes. */
  uploadPixels: 100_000_000,
  tasksPerBatch: 100,
  /** Requests that are priced or planned together, such as the entries of a batch file. */
  jointRequests: 1_000,
  besides: 200,
  attemptsPerTask: 25,
  /** The longest prompt that any known provider takes. */
  promptCharacters: 32_000,
  descriptionCharacters: 8_000,
  referencesPerTask: 16,
  /** A task's `options`, as JSON. */
  optionsCharacters: 16_000,
  optionsDepth: 16,
  requestIdCharacters: 200,
  /** Labels, and the names of actors, souls, packages and publications. */
  nameCharacters: 100,
  searchCharacters: 500,
  clipSeconds: 300,
  /** Hosts and proxies give up on a silent answer at 60 s. A streamed one may wait longer. */
  waitSeconds: 45,
  timeoutSeconds: 86_400,
  pageItems: 200,
  lineageItems: 1_000,
} as const;

export const OWNER_TOKEN_CHARACTERS = 24;

export const DEFAULTS = {
  port: 8787,
  timeoutSeconds: 960,
  /** How many requests of a batch file run at once. */
  jobs: 4,
  pageItems: 50,
  lineageItems: 500,
  /**
   * Batches in progress at once, past which new work is refused for the time being. The local
   * runtime's SQLite runs out of memory at about 2,800 open objects.
   */
  activeBatches: 2_200,
  dailyBudgetUsd: 10,
} as const;
