import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { digest } from "../ids.ts";

export function signatureOf(claim: string, secret: string): string {
  return bytesToHex(hmac(sha256, utf8ToBytes(secret), utf8ToBytes(claim)));
}

export function isSigned(claim: string, signature: string, secret: string): boolean {
  // Digests are compared so that timing tells nothing about the right signature.
  return digest(signature) === digest(signatureOf(claim, secret));
}
