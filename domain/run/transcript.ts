import type { Message, ToolSpec } from '../models/conversation';
import type { Outcome } from './assignment';

/** What a conversation held when another assignment took it over. The model gets this in place of a brief. */
interface Earlier {
  messages: Message[];
  fullness: number;
}

/** One line of an assignment's transcript. Entries are only ever appended. */
export type Entry =
  /** Begins a conversation: the first, one after a summary, or one on another host. It fixes the prompt and tools. */
  | {
      kind: 'opening';
      system: string;
      tools: ToolSpec[];
      text: string;
      place: string;
      earlier?: Earlier;
      heard?: number;
    }
  /** Begins a turn. `heard` counts the person's messages passed on so far, and `lastStep` is the step limit. */
  | { kind: 'turn'; number: number; heard: number; lastStep: number }
  | {
      kind: 'message';
      message: Message;
      /** The jobs whose results this message gives. */
      reported?: string[];
      /** On a reply: its calls were not run, since it was cut off. */
      cut?: true;
      /** On a reply: how full it left the context, from 0 to 1. */
      fullness?: number;
      /** On a user message: it asks for the summary that the next conversation starts from. */
      asksSummary?: true;
      /** On a user message: the program's own line, which the model gets at the end of the last tool result. */
      aside?: true;
      /** On a user message that brings the person's words in mid-turn: as on a turn. */
      heard?: number;
    }
  | { kind: 'outcome'; turn: number; outcome: Outcome };
