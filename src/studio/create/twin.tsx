import { useEffect } from "preact/hooks";

import { BatchRows } from "../batches/rows.tsx";
import { api, LIVE_MS, useQuery } from "../state/mod.ts";
import { Button, Notice } from "../ui/mod.ts";
import type { Twin } from "./send.ts";

interface TwinNoticeProps {
  twin: Twin;
  /** What a new take would cost, in words. */
  cost: string;
  onNewTake: () => void;
}

export function TwinNotice({ twin, cost, onNewTake }: TwinNoticeProps) {
  const { id } = twin.batch;
  const { value: batch = twin.batch } = useQuery(id, () => api().batches.get(id), LIVE_MS);
  // On a phone the button that was pressed is a long way below this.
  useEffect(() => {
    scrollTo(0, 0);
  }, []);
  return (
    <Notice tone="warn" title="Nothing new was made or charged.">
      <p>{twin.isPartial ? "Part of this" : "This"} was already asked for:</p>
      <BatchRows batches={[batch]} />
      {batch.may_take_again ? (
        <div class="row">
          <Button onPress={onNewTake}>Make a new take · {cost}</Button>
        </div>
      ) : (
        <p>A new take can be made once that batch has ended, with a known outcome.</p>
      )}
    </Notice>
  );
}
