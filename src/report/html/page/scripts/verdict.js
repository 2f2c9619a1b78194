// The verdict that page_summary.c wrote, with its differences joined to their causes and steps.
import { groupBy } from "./format.js";

const DIFFERENCE_LISTS = ["drift", "failing", "unstable", "accepted"];

function indexesOf(differences) {
  return [...new Set(differences.map(({ index }) => index))].filter(Boolean).sort((a, b) => a - b);
}

function joinCause(cause, differences) {
  for (const field of ["all", "places", "elsewhere", "following"])
    cause[field] = cause[field].map((position) => differences[position]);
  for (const difference of [...cause.all, ...cause.following]) difference.cause = cause;
  return Object.assign(cause, { steps: indexesOf(cause.all), blocked: indexesOf(cause.following) });
}

// `explore` may have several examples of one cause. The first stands for it.
function withExamples(causes) {
  return [...groupBy(causes, (cause) => cause.discovery?.cause ?? cause).values()].map(
    ([first, ...examples]) => Object.assign(first, { examples }),
  );
}

export function joinVerdict(verdict) {
  for (const list of DIFFERENCE_LISTS) {
    const { differences, causes } = verdict[list];
    for (const difference of differences) difference.list = list;
    verdict[list].causes = withExamples(causes.map((cause) => joinCause(cause, differences)));
    verdict[list].causes.forEach((cause, position) => {
      for (const own of [cause, ...cause.examples])
        Object.assign(own, { list, number: position + 1 });
    });
  }
  const all = DIFFERENCE_LISTS.flatMap((list) => verdict[list].differences);
  verdict.differencesAt = groupBy(all, ({ index }) => index);
  verdict.substitutionsAt = groupBy(verdict.substitutions, ({ index }) => index);
  return verdict;
}
