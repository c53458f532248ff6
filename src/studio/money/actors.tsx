import { useState } from "preact/hooks";
import { dollars } from "../../contract/advice.ts";
import type { Actor, ActorWithToken, NewActor } from "../../contract/mod.ts";
import { api, isOwner, usePages } from "../state/mod.ts";
import {
  Badge,
  Button,
  Copyable,
  Dialog,
  DialogButton,
  DialogForm,
  Empty,
  Listing,
  Page,
} from "../ui/mod.ts";
import { dotted } from "../words.ts";
import { ActorForm } from "./actor-form.tsx";

function IssuedToken({ issued, close }: { issued: ActorWithToken; close: () => void }) {
  return (
    <Dialog title={`The token of ${issued.name}`} onClose={close}>
      <p>
        It is shown only this once. Give it to the agent as <code>AVATARS_TOKEN</code>.
      </p>
      <Copyable label="Token" text={issued.token} />
      <div class="row end">
        <Button onPress={close}>Close</Button>
      </div>
    </Dialog>
  );
}

interface AgentProps {
  actor: Actor;
  onToken: (issued: ActorWithToken) => void;
}

function NewToken({ actor: { name, revoked_at }, onToken }: AgentProps) {
  const rotate = () => api().actors.rotateToken(name).then(onToken);
  return (
    <DialogButton label="New token" title={`Give ${name} a new token?`}>
      {(close) => (
        <DialogForm verb="Make a new token" submit={rotate} close={close}>
          <p>
            {revoked_at
              ? "This lets the agent back in."
              : "Its present token stops working at once."}
          </p>
        </DialogForm>
      )}
    </DialogButton>
  );
}

function Revoke({ name }: { name: string }) {
  return (
    <DialogButton label="Revoke" title={`Revoke the token of ${name}?`}>
      {(close) => (
        <DialogForm
          verb="Revoke"
          look="danger"
          submit={() => api().actors.revoke(name)}
          close={close}
        >
          <p>It stops working at once. The agent's batches, pictures and spend are kept.</p>
        </DialogForm>
      )}
    </DialogButton>
  );
}

function AgentRow({ actor, onToken }: AgentProps) {
  const { name, daily_budget_usd: budget, revoked_at } = actor;
  const limit = budget === null ? "No daily limit" : `${dollars(budget)} a day`;
  const save = ({ name, ...change }: NewActor) => api().actors.change(name, change);
  return (
    <li class="entry wrapping" aria-label={name}>
      <span class="entry-text">
        <strong>
          {name} {revoked_at && <Badge tone="bad">Revoked</Badge>}
        </strong>
        <small>
          {dotted(
            limit,
            actor.may_publish && "may publish",
            actor.confirmed_by !== "user" && `plans confirmed by the ${actor.confirmed_by}`,
          )}
        </small>
      </span>
      <div class="row">
        <DialogButton label="Edit" title={`Edit ${name}`}>
          {(close) => <ActorForm actor={actor} save={save} close={close} />}
        </DialogButton>
        <NewToken actor={actor} onToken={onToken} />
        {!revoked_at && <Revoke name={name} />}
      </div>
    </li>
  );
}

export function ActorsPage() {
  const pages = usePages("actors", () => api().actors.list());
  const [issued, setIssued] = useState<ActorWithToken>();
  const add = (
    <DialogButton label="New agent" look="primary" title="New agent">
      {(close) => (
        <ActorForm save={(fields) => api().actors.create(fields).then(setIssued)} close={close} />
      )}
    </DialogButton>
  );
  return (
    <Page
      title="Actors"
      lead="Each agent has a token and a daily budget of its own."
      actions={isOwner() && add}
    >
      <Listing
        pages={pages}
        empty={
          <Empty title="No agents yet">
            Add one, and give it the token that you are then shown.
          </Empty>
        }
      >
        {(actors) => (
          <ul class="card entries">
            {actors.map((actor) => (
              <AgentRow key={actor.name} actor={actor} onToken={setIssued} />
            ))}
          </ul>
        )}
      </Listing>
      {issued && <IssuedToken issued={issued} close={() => setIssued(undefined)} />}
    </Page>
  );
}
