import type { Actor, ActorChange, ActorWithToken, NewActor, Page } from "../contract/mod.ts";
import { path, type Transport } from "./transport.ts";

export function actorsOver(transport: Transport) {
  return {
    list: () => transport.json<Page<Actor>>("GET", "/internal/actors"),
    create: (json: NewActor) =>
      transport.once<ActorWithToken>("POST", "/internal/actors", { json }),
    change: (name: string, json: ActorChange) =>
      transport.json<Actor>("PATCH", path`/internal/actors/${name}`, { json }),
    rotateToken: (name: string) =>
      transport.once<ActorWithToken>("POST", path`/internal/actors/${name}/token`),
    revoke: (name: string) => transport.json<Actor>("DELETE", path`/internal/actors/${name}`),
  };
}
