import { type Config, type Env, type Toolset } from '../../domain/config';
import { ToolError } from '../../domain/errors';
import { expandEnv } from '../../domain/variables';
import type { Workspace } from '../workspace/types';
import { FileWriter } from './file-writer';
import { jobTools } from './job-tools';
import { readFileTool } from './read-file';
import { Recalls } from './recalls';
import { listFilesTool, searchTool } from './search';
import { installTool, shellTools } from './shell-tools';
import { type Tool, type Toolbox } from './types';
import { editFileTool, writeFileTool } from './write-tools';

export interface ToolboxOptions {
  workspace: Workspace;
  /** For its `toolsets`, and for the keys that `${env.NAME}` must not expand. */
  config: Config;
  env: Env;
  /** `read` gives only the tools that read files. */
  access: 'read' | 'write';
  install: boolean;
  /** Throws when this attempt is stale. */
  fence(): Promise<void>;
}

/** Failures of the file system that the model's choice of path explains. */
const PATH_PROBLEMS = ['EACCES', 'EPERM', 'ENOENT', 'ENOTDIR', 'EISDIR', 'EEXIST', 'ELOOP', 'ENXIO', 'ENAMETOOLONG'];

export function createToolbox({ workspace, config, env, access, install, fence }: ToolboxOptions): Toolbox {
  const place = { dir: workspace.dir, mode: config.sandbox.mode };
  const reading = [readFileTool(workspace.dir), searchTool(place), listFilesTool(place)].map(explainingPaths);
  if (access === 'read') return { tools: reading, recalls: async () => [] };

  const writer = new FileWriter(workspace, fence);
  const recalls = new Recalls(workspace);
  const toolsOf = (toolset: Toolset): Tool[] => {
    const commands = { sandbox: () => workspace.sandbox(), env: expandEnv(toolset.env, config, env) };
    if (toolset.type === 'shell') return shellTools(commands);
    return jobTools({ ...commands, onRecall: toolset.recall ? (id) => recalls.add(id) : undefined });
  };
  const oneOfEachType = new Map(config.toolsets.map((toolset) => [toolset.type, toolset]));
  return {
    tools: [
      ...reading,
      ...[writeFileTool, editFileTool].map((tool) => explainingPaths(tool(writer))),
      ...[...oneOfEachType.values()].flatMap(toolsOf),
      ...(install ? [installTool(workspace)] : []),
    ],
    recalls: (reported) => recalls.due(reported),
  };
}

function explainingPaths(tool: Tool): Tool {
  const explain = (error: NodeJS.ErrnoException): never => {
    if (!error.path || !PATH_PROBLEMS.includes(error.code ?? '')) throw error;
    throw new ToolError(`${error.message.split(',')[0]}. Check the path and its permissions.`);
  };
  return { ...tool, run: (args, call) => tool.run(args, call).catch(explain) };
}
