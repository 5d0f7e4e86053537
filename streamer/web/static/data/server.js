// Answers from the API. The token lives in this tab only, and travels in a header.

import { withQuery } from "../route.js";

const TOKEN_KEY = "streamer-token";

export const keepToken = (token) => sessionStorage.setItem(TOKEN_KEY, token.replace(/[^!-~]/g, ""));

export async function askServer(path, query, { method = "GET", body } = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(withQuery(`api/${path}`, query), { method, headers, body: JSON.stringify(body) }).catch(
    () => {
      throw new Error("The server does not answer. Check that it is still running; this page keeps trying.");
    },
  );
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const reason = Array.isArray(answer.detail)
    ? `${answer.detail[0].loc.at(-1)}: ${answer.detail[0].msg}`
    : answer.detail;
  throw Object.assign(new Error(reason ?? `The server answered ${response.status}.`), { status: response.status });
}
