// A report cannot run the matcher, so its search compares whole words.

const WORD = /[\p{L}\p{N}\p{M}_]+/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const TERM = /"([^"]+)"|(https?:\/\/\S+|[\w.-]+\.[a-z]{2,}\/\S*)|([#@]?[\p{L}\p{N}\p{M}_]+)/gu;
const SHORTEST_PASTED_TEXT = 6;
const SHARE_OF_PASTED_WORDS = 0.7;

const folded = (text) => text.normalize("NFKC").toLowerCase();
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const edge = (letter, look) => (UNSPACED.test(letter) ? "" : `(?${look}![\\p{L}\\p{N}\\p{M}_])`);

function patternOf([, phrase, link, word]) {
  const parts = link ? [link.replace(/^https?:\/\//, "")] : word ? [word] : (phrase.match(WORD) ?? [phrase]);
  const [first, last] = [parts[0][0], parts.at(-1).at(-1)];
  return new RegExp(edge(first, "<") + parts.map(escaped).join("[^\\p{L}\\p{N}]+") + edge(last, ""), "u");
}

/** A test of texts: for all of the query's words, or with `mostly`, for most of a pasted text's. */
export function hasWords(query, { mostly = false } = {}) {
  const patterns = [...folded(query).matchAll(TERM)].map(patternOf);
  const needed = patterns.length * (mostly && patterns.length >= SHORTEST_PASTED_TEXT ? SHARE_OF_PASTED_WORDS : 1);
  return (text) => {
    const lowered = folded(text);
    return needed > 0 && patterns.filter((pattern) => pattern.test(lowered)).length >= needed;
  };
}
