// The server scenarios that cannot pass through a proxy, and why.

const ALWAYS = [
  [/^sep-2640-skills-/, "The methods of an upstream's extensions do not cross, except those of tasks."],
  [/^server-sse-polling$/, "The upstream drops its own stream, which the proxy resumes. The caller's stays open."],
  [
    /^input-required-result-ignore-extra-params$/,
    'It answers before it is asked. A proxy cannot know which tools allow that, so it asks.',
  ],
]

const WITH_LEGACY_UPSTREAM = [
  [/^tasks-/, 'A legacy upstream has no tasks extension.'],
  [/^server-stateless$/, 'It expects the missing-capability error, which a legacy tool gives as text in its result.'],
  [
    /^input-required-result-basic-elicitation$/,
    "It expects the handler's key for a question, which a legacy request lacks.",
  ],
]

export function whyNotThroughProxy(scenario, upstream) {
  const limits = upstream === '2026-07-28' ? ALWAYS : [...ALWAYS, ...WITH_LEGACY_UPSTREAM]
  return limits.find(([pattern]) => pattern.test(scenario))?.[1]
}
