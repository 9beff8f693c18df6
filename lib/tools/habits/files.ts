import { isObject, type Fields } from './json';
import { isBlank, ownKeys, plainName, words } from './keys';
import type { Habits, OtherCall } from './types';
import { asBoolean, asNumber, readValue } from './values';

const FILE = { path: words('file_path file filename absolute_path relative_path target_file') };
const FOLDER = words('dir dir_path directory directory_path folder target_directory relative_workspace_path');
const GLOB = words('include include_pattern file_pattern glob_pattern file_glob');
const EDIT = {
  ...FILE,
  old_text: words('old_string old_str old old_content search find'),
  new_text: words('new_string new_str new new_content replace replacement'),
  replace_all: words('all allow_multiple all_occurrences'),
  expected_replacements: [],
};
/** These ask for less than is shown. */
const LESS = words('limit head_limit max_results total_max_matches max_matches_per_file depth max_depth');
const EDITORS = words('str_replace_editor str_replace_based_edit_tool text_editor file_editor').map(plainName);
const EDITOR_COMMANDS = new Map(Object.entries({ view: 'read_file', create: 'write_file', str_replace: 'edit_file' }));
const OPERATIONS = new Map(Object.entries({ create_file: 'Add', update_file: 'Update', delete_file: 'Delete' }));

export const FILE_HABITS: Record<string, Habits> = {
  read_file: {
    names: words('read view view_file open_file cat'),
    keys: {
      ...FILE,
      start_line: words('offset start line_start from_line start_line_one_indexed'),
      end_line: words('end line_end to_line end_line_one_indexed end_line_one_indexed_inclusive'),
      limit: words('max_lines num_lines n_lines line_count'),
      range: words('view_range line_range'),
      whole: words('should_read_entire_file'),
    },
    rewrite: asLines,
  },
  search: {
    names: words('grep rg ripgrep grep_search grep_files search_files search_file_content'),
    keys: {
      pattern: words('query regex regexp search_term'),
      path: [...FILE.path, ...FOLDER],
      glob: GLOB,
      context: words('-C context_lines'),
      after: words('-A after_context'),
      before: words('-B before_context'),
      ignore_case: words('-i case_insensitive'),
      case_sensitive: [],
      literal: words('-F fixed_strings'),
      is_regex: words('is_regexp'),
    },
    harmless: [...LESS, ...words('-n line_numbers output_mode names_only multiline')],
    rewrite: asRegularExpression,
  },
  list_files: {
    names: words('ls list list_dir list_directory glob find find_files file_search glob_file_search print_tree'),
    keys: { path: [...FILE.path, ...FOLDER], glob: [...GLOB, 'pattern'] },
    harmless: [...LESS, 'recursive'],
    rewrite: ({ glob, ...args }) => ({ ...args, glob: asOneGlob(glob) }),
  },
  write_file: {
    names: words('write create_file write_to_file'),
    keys: { ...FILE, content: words('contents text file_text file_content code_content'), overwrite: [] },
    harmless: words('line_count'),
    rewrite: ({ content, overwrite, ...args }) => ({
      ...args,
      overwrite: asBoolean(overwrite) === true ? undefined : overwrite,
      content: typeof content === 'object' && /\.json$/.test(`${args.path}`) ? asJsonFile(content) : content,
    }),
  },
  edit_file: {
    names: words(`
      edit multi_edit replace str_replace search_replace replace_in_file replace_string_in_file
      multi_replace_string_in_file`),
    keys: { ...EDIT, edits: words('edit replacements changes') },
    mayBeEmpty: ['old_text', 'new_text'],
    rewrite: asEdits,
  },
  apply_patch: {
    names: words('patch'),
    keys: { patch: words('input patch_text diff content text'), operation: [] },
    fromText: (written) =>
      typeof written === 'string' && /^\s*\*\*\* Begin Patch/.test(written) ? { patch: written } : undefined,
    rewrite: asPatch,
  },
};

/** Anthropic's text editor is three of Septet's tools in one. */
export function fromEditorCall(name: string, read: () => Fields): OtherCall | undefined {
  if (!EDITORS.includes(name)) return undefined;
  const { command, ...args } = read();
  const tool = EDITOR_COMMANDS.get(String(command));
  return tool ? { name: tool, args } : undefined;
}

/** A first line of 0 is the start, and a last line of 0 or -1 is the end. */
function asLines({ start_line, end_line, limit, range, whole, ...args }: Fields): Fields {
  if (asBoolean(whole) === true) return args;
  const pair = typeof range === 'string' ? /^\[?(\d+) *[-,:] *(-?\d+)\]?$/.exec(range)?.slice(1) : range;
  const isPair = Array.isArray(pair) && pair.length === 2;
  const [first, last, count] = [...(isPair ? pair : [start_line, end_line]), limit].map(asNumber);
  const start = first || 1;
  const counted = typeof start === 'number' && typeof count === 'number' && count > 0 ? start + count - 1 : undefined;
  return {
    ...args,
    start_line: start,
    end_line: last === -1 ? undefined : last || counted,
    range: isPair ? undefined : range,
  };
}

function asRegularExpression(given: Fields): Fields {
  const { pattern, glob, context, after, before, ignore_case, case_sensitive, literal, is_regex, ...args } = given;
  // A server that guesses the types of XML-style arguments makes a number of "404".
  let text = Number.isSafeInteger(pattern) ? String(pattern) : pattern;
  if (typeof text === 'string' && text) {
    if (asBoolean(literal) === true || asBoolean(is_regex) === false)
      text = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    if (asBoolean(ignore_case) === true || asBoolean(case_sensitive) === false) text = `(?i)${text}`;
  }
  const around = [context, after, before].map(asNumber).filter((lines) => typeof lines === 'number');
  return { ...args, pattern: text, glob: asOneGlob(glob), context: around.length > 0 ? Math.max(...around) : context };
}

function asOneGlob(glob: unknown): unknown {
  const isPlain = (each: unknown): boolean => typeof each === 'string' && !each.startsWith('!');
  const list =
    typeof glob === 'string' && /^\*[^{[]*,/.test(glob) ? glob.split(/ *, */) : readValue(glob, { type: 'array' });
  if (!Array.isArray(list) || list.length === 0) return glob;
  return list.length === 1 ? list[0] : list.every(isPlain) ? `{${list.join(',')}}` : glob;
}

function asJsonFile(content: unknown): string {
  return `${JSON.stringify(content, null, 2)}\n`;
}

function asEdits({ edits, ...args }: Fields): Fields {
  const list = readValue(edits, { type: 'array', items: { type: 'object' } });
  if (!Array.isArray(list) || list.length === 0 || !list.every(isObject)) return { ...args, edits: list };
  const named = list.map((edit) => ownKeys(edit, {}, { keys: EDIT }));
  const unused = isBlank(args.old_text) && isBlank(args.new_text) && { old_text: undefined, new_text: undefined };
  const ownPaths = named.every(({ path }) => path) && { path: named[0]!.path };
  return { ...ownPaths, ...args, ...unused, edits: named };
}

/** The Responses API's own tool has one operation a call. */
function asPatch(given: Fields): Fields {
  const { operation, ...args } = given;
  const { type, path, diff = '' } = isObject(operation) ? operation : ({} as Fields);
  const verb = OPERATIONS.get(String(type));
  if (!verb || args.patch || typeof path !== 'string' || typeof diff !== 'string') return given;
  return {
    ...args,
    patch: `*** Begin Patch\n*** ${verb} File: ${path}\n${diff.replace(/(?<=[^\n])$/, '\n')}*** End Patch`,
  };
}
