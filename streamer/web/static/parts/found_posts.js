// Posts that a search or an account's page lists.

import { canOpen } from "../data/report.js";
import { html } from "../libraries.js";
import { linkTo } from "../route.js";
import { postRow } from "./csv.js";
import { Listed } from "./listed.js";
import { Author, Badge, Post } from "./posts.js";

const Standing = ({ post: { is_repost, repost_author, cascade_id } }) => html`
  ${is_repost && html`<${Badge} kind="repost" />`}
  ${is_repost && repost_author != null && html`<span>of <${Author} name=${repost_author} /></span>`}
  ${cascade_id && canOpen(`cascades/${cascade_id}`) && html`<a href=${linkTo("cascades", cascade_id)}>In a cascade</a>`}`;

export const FoundPosts = ({ list, empty }) =>
  html`<${Listed} list=${list} noun="post" empty=${empty}>${(posts) =>
    posts.map((post) => html`<${Post} key=${post.post_id} post=${post}><${Standing} post=${post} /><//>`)}<//>`;

export const foundPostRow = (post) => {
  const { platform, is_repost, repost_author, kind, cascade_id } = post;
  return { ...postRow(post), platform, is_repost, repost_author, kind, cascade_id };
};
