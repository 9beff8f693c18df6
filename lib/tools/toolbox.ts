import { commandToolsets, type CommandToolset, type Config, type Env } from '../../domain/config';
import { expandEnv } from '../../domain/variables';
import type { Workspace } from '../workspace/types';
import { FileWriter } from './file-writer';
import { explainingPaths } from './files';
import { gateTools, type GateAccess } from './gate-tools';
import { jobTools } from './job-tools';
import { readFileTool } from './read-file';
import { Recalls } from './recalls';
import { listFilesTool, searchTool } from './search';
import { installTool, shellTools } from './shell-tools';
import { type Tool, type Toolbox } from './types';
import { applyPatchTool, editFileTool, patcher, writeFileTool, type ApplyPatch } from './write-tools';

export interface ToolboxOptions {
  workspace: Workspace;
  /** For its `toolsets`, and for the keys that `${env.NAME}` must not expand. */
  config: Config;
  env: Env;
  /** `read` gives only the tools that read files. */
  access: 'read' | 'write';
  install: boolean;
  gate?: GateAccess;
  /** Throws when this attempt is stale. */
  fence(): Promise<void>;
}

export function createToolbox({ workspace, config, env, access, install, gate, fence }: ToolboxOptions): Toolbox {
  const place = { dir: workspace.dir, mode: config.sandbox.mode };
  const readFile = readFileTool(workspace.dir, access === 'write' ? workspace : undefined);
  const reading = [readFile, searchTool(place), listFilesTool(place)].map(withPathsExplained);
  const revealing = (tool: Tool): Tool => withLayersRevealed(tool, workspace);
  if (access === 'read') return { tools: reading.map(revealing), recalls: async () => [] };

  const writer = new FileWriter(workspace, fence);
  const patchFiles = patcher(writer);
  const applyPatch: ApplyPatch = async (callId, patch, folder) => {
    await workspace.reveal([folder, ...(patch.match(/^(\*\*\*|\+\+\+|---) .*/gm) ?? [])].join('\n'));
    return patchFiles(callId, patch, folder);
  };
  const recalls = new Recalls(workspace);
  const toolsOf = (toolset: CommandToolset): Tool[] => {
    const commands = { sandbox: () => workspace.sandbox(), env: expandEnv(toolset.env, config, env) };
    if (toolset.type === 'shell') return shellTools(commands, applyPatch);
    return jobTools({ ...commands, onRecall: toolset.recall ? (id) => recalls.add(id) : undefined });
  };
  const oneOfEachType = new Map(commandToolsets(config).map((toolset) => [toolset.type, toolset]));
  return {
    tools: [
      ...reading,
      ...[writeFileTool, editFileTool].map((tool) => withPathsExplained(tool(writer))),
      applyPatchTool(applyPatch),
      ...[...oneOfEachType.values()].flatMap(toolsOf),
      // An operator who gives seats no way to run commands means this one too.
      ...(gate && oneOfEachType.size > 0 ? gateTools(workspace, gate) : []),
      ...(install ? [installTool(workspace)] : []),
    ].map(revealing),
    recalls: (reported) => recalls.due(reported),
  };
}

function withPathsExplained(tool: Tool): Tool {
  return { ...tool, run: (args, call) => explainingPaths(tool.run(args, call)) };
}

function withLayersRevealed(tool: Tool, workspace: Workspace): Tool {
  return {
    ...tool,
    async run(args, call) {
      const { path, cwd } = args as { path?: string; cwd?: string };
      await workspace.reveal([path, cwd].join('\n'));
      return tool.run(args, call);
    },
  };
}
