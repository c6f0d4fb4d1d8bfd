/**
 * What the agent and a worker say to each other.
 *
 * The agent gives a worker tasks. A task is one attempt at one source: its rules, and where to go on from. The worker
 * answers with commits, each a delta together with the checkpoint that it leads to. The agent applies a commit whole
 * or not at all, and only while its task is the source's current one. That is the whole of recovery: when a worker is
 * replaced or the rules change, the agent starts a new task from the last commit that it applied, and what the old
 * task had read beyond that is simply read again.
 *
 * Nothing is acknowledged. A worker's writes block when the agent is behind, and a command is paused while too much
 * of its output has not been parsed.
 *
 * The worker trusts the agent. The agent trusts nothing: every report is capped and checked against the shapes here.
 */
import * as z from 'zod/mini';
import type { Following } from '../../config/command.js';
import type { ExtractionSpec } from '../../extract/spec/spec.js';
import { checkpointPatch, parserState, type FollowCheckpoint } from '../../follow/checkpoint.js';
import type { BatchKind } from '../../lines/splitter.js';
import { count, listOf } from '../../model/shape.js';
import type { Roster } from '../../series/delta.js';
import type { Passage } from './breadcrumb.js';
import { encodedDelta } from './delta-codec.js';

/** A worker reports at least this often. */
export const HEARTBEAT_MS = 3000;
/** Between the commits of a busy source, since each wakes the agent and is written to disk. */
export const COMMIT_MS = 200;
export const MAX_REPORT_BYTES = 32 * 2 ** 20;

export type FollowWork = Following & { readonly checkpoint: FollowCheckpoint | undefined };

/** A command's output, which follows in `output` orders. It begins this far into the run with this number. */
export interface OutputWork {
  readonly kind: 'output';
  readonly run: number;
  readonly offset: number;
  readonly state: unknown;
}

export interface Assignment {
  readonly work: FollowWork | OutputWork;
  /** Absent for a followed file without metrics. */
  readonly spec: ExtractionSpec | undefined;
  readonly remembered: readonly (readonly [string, string])[];
  /** Whether the lines themselves are wanted. */
  readonly isWatched: boolean;
}

export type Order = { readonly task: number } & (
  | { readonly type: 'start'; readonly assignment: Assignment; readonly crashedAt: Passage | undefined }
  /** A batch of lines goes with it. */
  | { readonly type: 'output'; readonly kind: BatchKind }
  | { readonly type: 'end of run' }
  | { readonly type: 'watch'; readonly isWatched: boolean }
  /** Asks for a commit that has `findings`. */
  | { readonly type: 'explain' }
  | { readonly type: 'roster'; readonly roster: Roster }
  | { readonly type: 'stop' }
);

const text = z.string().check(z.maxLength(16_384));

export const MAX_NOTICES = 100;
/** A chunk that is all holes has one for every 129 bytes. */
const MAX_BATCHES = 50_000;

const commit = z.object({
  type: z.literal('commit'),
  task: count,
  delta: encodedDelta,
  follow: z.optional(checkpointPatch),
  /** Of a command's run: how much of its output has been parsed, and how much of that is in the deltas so far. */
  output: z.optional(z.object({ parsed: count, counted: count, state: parserState, hasEnded: z.boolean() })),
  /** The size and kind of each batch of watched lines that goes with it. */
  watched: listOf(z.tuple([count, z.enum(['lines', 'piece', 'rest', 'tail'])]), MAX_BATCHES),
  /** A followed file's other lines. */
  unwatched: z.object({ lines: count, bytes: count, split: count }),
  notices: listOf(z.object({ message: text, isFailure: z.boolean() }), MAX_NOTICES),
  standing: z.optional(
    z.object({
      isWaiting: z.boolean(),
      problem: z.optional(text),
      unreadBytes: z.number(),
      files: listOf(z.object({ path: text, unreadBytes: z.number() }), 100),
    }),
  ),
  /** Of the task's records so far, how many have come since one fed a metric. */
  feeding: z.optional(z.object({ records: count, recordsSinceFed: count })),
  /** A `Diagnosis`'s, as JSON. Whoever reads it must check it. */
  findings: z.optional(z.string().check(z.maxLength(2 ** 20))),
});

export const report = z.discriminatedUnion('type', [z.object({ type: z.literal('alive') }), commit]);

export type Commit = z.infer<typeof commit>;
export type Report = z.infer<typeof report>;
