// Answers embedded in a report. Lists are filtered here, as the server would.

const EMBEDDED = JSON.parse(document.getElementById("answers").textContent);
const SPREAD = {
  copied: (cascade) => cascade.copies,
  edited: (cascade) => cascade.variants - 1,
  reposted: (cascade) => cascade.reposts,
  repeated: (cascade) => cascade.repeats,
};

export const isReport = EMBEDDED !== null;

const descending = (items, key) => [...items].sort((one, other) => key(other) - key(one));
const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

function narrowCascades({ cascades }, { order, kind, min_size, since, until }) {
  const kept = cascades.filter(
    (one) =>
      (!SPREAD[kind] || SPREAD[kind](one) > 0) &&
      one.size >= (min_size ?? 0) &&
      (!since || Date.parse(one.last_at) >= Date.parse(since)) &&
      (!until || Date.parse(one.first_at) < Date.parse(until)),
  );
  return { cascades: descending(kept, (one) => (order === "latest" ? Date.parse(one.last_at) : one.size)) };
}

/** A page on disk cannot run the matcher, so it looks for cascades that have most of the words. */
function searchWords(text) {
  const words = wordsOf(text);
  const hasMost = (passage) => words.filter((word) => passage.includes(word)).length >= 0.7 * words.length;
  const cascades = words.length ? EMBEDDED.cascades.cascades.filter((one) => hasMost(one.text.toLowerCase())) : [];
  return { matches: [], origins: {}, cascades: descending(cascades, (one) => one.size) };
}

const NARROWERS = {
  overview: (spans, { span }) => spans[span],
  cascades: narrowCascades,
  posts: ({ posts }, { kind }) => ({ posts: posts.filter((post) => !kind || post.kind === kind) }),
  topics: ({ topics }, { order }) => ({
    topics: descending(topics, (one) => (order === "size" ? one.posts : Date.parse(one.seen_at))),
  }),
  accounts: (page, { author }) => {
    const edges = page.edges.filter((edge) => edge.source === author || edge.target === author);
    return author ? { ...page, edges, total: edges.length } : page;
  },
  edge: (edges, { source, target }) => edges.find((edge) => edge.source === source && edge.target === target),
};

export async function askReport(path, query = {}, { body } = {}) {
  if (path === "search") return searchWords(body.text);
  const [held, narrow] = [EMBEDDED[path], NARROWERS[path.split("/").at(-1)]];
  const answer = held && narrow ? narrow(held, query) : held;
  if (answer) return answer;
  throw new Error(
    "This is not in the report, which holds only the largest results. The tables beside it have the rest.",
  );
}
