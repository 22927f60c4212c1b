// Converts spans between the guard's characters and JavaScript's UTF-16 units.

const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

interface Located {
  message?: number;
  span?: readonly number[];
}

/** The number of elements of `ascending` that are less than `limit`. */
function countBelow(ascending: readonly number[], limit: number): number {
  let [low, high] = [0, ascending.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ascending[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** `texts` is indexed by a finding's `message`, or by 0 for a finding of a turn. */
export function convertSpans<Finding extends Located>(
  findings: readonly Finding[],
  texts: Readonly<Record<number, string>>,
  targetUnit: "character" | "utf16",
): Finding[] {
  const isToUtf16 = targetUnit === "utf16";
  const pairOffsetsByMessage: number[][] = [];
  return findings.map((finding) => {
    const { message = 0, span } = finding;
    // In the unit of `span`.
    const pairOffsets = (pairOffsetsByMessage[message] ??= Array.from(
      (texts[message] ?? "").matchAll(SURROGATE_PAIR),
      (match, pairCount) => match.index - (isToUtf16 ? pairCount : 0),
    ));
    const convertOffset = (offset: number) => offset + (isToUtf16 ? 1 : -1) * countBelow(pairOffsets, offset);
    return { ...finding, span: span?.map(convertOffset) };
  });
}
