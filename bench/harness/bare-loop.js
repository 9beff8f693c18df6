// The least that an agent can be: the SDK, a list of messages and a shell. It stores nothing and confines nothing.
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const { OpenAI } = require('openai');

async function main(baseURL) {
  const client = new OpenAI({ baseURL, apiKey: 'none' });
  const parameters = { type: 'object', properties: { command: { type: 'string' } } };
  const tools = [{ type: 'function', function: { name: 'bash', parameters } }];
  const messages = [{ role: 'user', content: 'Run the commands.' }];
  for (;;) {
    const calls = [];
    for await (const chunk of await client.chat.completions.create({
      model: 'instant',
      stream: true,
      tools,
      messages,
    })) {
      calls.push(...(chunk.choices[0]?.delta.tool_calls ?? []));
    }
    messages.push({ role: 'assistant', content: null, tool_calls: calls });
    for (const call of calls) {
      // Bash takes Node's pipes for a remote login, and would read ~/.bashrc at every step.
      const { stdout } = await promisify(execFile)('bash', [
        '--norc',
        '-c',
        JSON.parse(call.function.arguments).command,
      ]);
      messages.push({ role: 'tool', tool_call_id: call.id, content: stdout });
    }
  }
}

main(process.argv[2]);
