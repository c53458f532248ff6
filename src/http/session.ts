// An <img> or a <video> cannot send a token, so the studio trades its token for a cookie. The cookie
// is not the token, since a browser sends it to every port of a host: it is a signed grant to read
// pictures, and nothing else.

import { DAY } from "../time.ts";
import { isSigned, signatureOf } from "./signing.ts";

/** An open studio renews its grant long before this. */
const GRANT_MS = DAY;

const PICTURE_PATH = /^\/internal\/assets\/[^/]+\/(original|preview|converted)$/;

/** Two services on one host must not overwrite each other's cookie. */
const cookieName = (url: URL) => `avatars_pictures${url.port}`;

function cookie(request: Request, value: string, ...more: string[]): string {
  const url = new URL(request.url);
  const secure = url.protocol === "https:" ? ["Secure"] : [];
  const scope = ["Path=/internal/assets/", "HttpOnly", "SameSite=Strict"];
  return [`${cookieName(url)}=${value}`, ...scope, ...secure, ...more].join("; ");
}

/** The `Set-Cookie` that lets `holder` read pictures. */
export function grantCookie(request: Request, holder: string, secret: string): string {
  const claim = `${holder}.${Date.now() + GRANT_MS}`;
  return cookie(request, `${claim}.${signatureOf(`pictures ${claim}`, secret)}`);
}

export function clearedCookie(request: Request): string {
  return cookie(request, "", "Max-Age=0");
}

/** A page on another port or a sibling domain is "same-site", and would be sent the cookie too. */
function isOwnPictureRead({ method, headers }: Request, url: URL): boolean {
  return (
    ["GET", "HEAD"].includes(method) &&
    PICTURE_PATH.test(url.pathname) &&
    ["same-origin", "none", null].includes(headers.get("Sec-Fetch-Site"))
  );
}

/** Who holds the request's grant, if it has one that is genuine, current and good for it. */
export function grantHolder(request: Request, secret: string): string | undefined {
  const url = new URL(request.url);
  if (!isOwnPictureRead(request, url)) return undefined;
  const grant = new RegExp(String.raw`(?:^|; *)${cookieName(url)}=(\w+)\.(\d+)\.(\w+)`);
  const [, holder, expiresAt, signature] = request.headers.get("Cookie")?.match(grant) ?? [];
  if (!signature || Number(expiresAt) <= Date.now()) return undefined;
  return isSigned(`pictures ${holder}.${expiresAt}`, signature, secret) ? holder : undefined;
}
