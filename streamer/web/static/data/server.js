// Answers from the API. The token lives in this tab only, and travels in a header.

import { withQuery } from "../route.js";

const TOKEN_KEY = "streamer-token";
const NO_ANSWER = "The server does not answer. Check that it is still running; this page keeps trying.";
const PARAMETER_NAMES = {
  since: "The start date",
  until: "The end date",
  min_size: "The least number of posts",
  max_size: "The greatest number of posts",
  order: "The order",
  span: "The span of time",
  kind: "The kind",
  q: "The search",
  author: "The account",
};

export const keepToken = (token) => sessionStorage.setItem(TOKEN_KEY, token.replace(/[^!-~]/g, ""));
export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN_KEY));

/** The server was away or in trouble, so the same request may succeed later. */
export const isOutage = (error) => error.status === 0 || error.status >= 500 || error.status === 429;

function explain({ loc, type, ctx }) {
  const name = PARAMETER_NAMES[loc.at(-1)] ?? "A value in this page's address";
  if (/^date/.test(type)) return `${name} must be a date, such as 2024-03-01.`;
  if (/^int/.test(type)) return `${name} must be a whole number.`;
  if (ctx?.ge != null) return `${name} must be at least ${ctx.ge}.`;
  if (ctx?.le != null) return `${name} must be at most ${ctx.le.toLocaleString("en")}.`;
  return `${name} is not one that this page takes.`;
}

/** `body` is sent as JSON, and `file` as it is. A frozen server fails the request after `seconds`. */
export async function askServer(path, query, { method = "GET", body, file, seconds = 60 } = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const request = { method, headers, body: file ?? JSON.stringify(body), signal: AbortSignal.timeout(1000 * seconds) };
  const fail = (message, status) => Promise.reject(Object.assign(new Error(message), { status }));
  const response = await fetch(withQuery(`api/${path}`, query), request).catch(() => fail(NO_ANSWER, 0));
  if (response.ok) return response.json().catch(() => fail(NO_ANSWER, 0));
  const { detail = `The server answered ${response.status}.` } = await response.json().catch(() => ({}));
  return fail(Array.isArray(detail) ? explain(detail[0]) : detail, response.status);
}
