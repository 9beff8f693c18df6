// GitHub's own descriptions of its two APIs, from its npm packages.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Ajv, { type ValidateFunction } from 'ajv';
import addFormats from 'ajv-formats';
import { buildSchema, type GraphQLSchema } from 'graphql';

const MODULES = join(__dirname, '../../../node_modules');
/** No dependency, since it unpacks to 400 MB, of which one file is needed. */
const OPENAPI = { name: '@octokit/openapi', version: '24.0.0', file: 'package/generated/api.github.com.json' };

function readOpenApi(): any {
  const cache = join(MODULES, '.cache');
  const file = join(cache, `github-openapi-${OPENAPI.version}.json`);
  if (!existsSync(file)) {
    mkdirSync(cache, { recursive: true });
    const cwd = mkdtempSync(`${file}.`);
    const packed = execFileSync('npm', ['pack', '--silent', `${OPENAPI.name}@${OPENAPI.version}`], { cwd });
    execFileSync('tar', ['xzf', packed.toString().trim(), OPENAPI.file], { cwd });
    renameSync(join(cwd, OPENAPI.file), file);
    rmSync(cwd, { recursive: true });
  }
  // OpenAPI 3.0 lets `nullable` stand where JSON Schema has no place for it.
  return JSON.parse(readFileSync(file, 'utf8'), (key, value) => {
    if (key === 'example' || key === 'examples') return undefined;
    if (value?.nullable !== true) return value;
    const { nullable, ...schema } = value;
    return { anyOf: [schema, { type: 'null' }] };
  });
}

export function graphqlSchema(): GraphQLSchema {
  return buildSchema(readFileSync(join(MODULES, '@octokit/graphql-schema/schema.graphql'), 'utf8'), {
    assumeValid: true,
  });
}

export class OpenApi {
  private readonly document = readOpenApi();
  private readonly validators = new Map<string, ValidateFunction>();
  private readonly ajv = addFormats(
    new Ajv({ strict: false, logger: false, inlineRefs: false, validateSchema: false }),
  );

  constructor() {
    this.ajv.addSchema({ components: this.document.components }, 'github');
  }

  /** Finds the operation that a request is for. Throws if there is none, or if the request breaks its schema. */
  checkRequest(method: string, url: URL, body: unknown): { operation: any; given: any } {
    const matches = Object.entries<any>(this.document.paths).flatMap(([path, methods]) => {
      const found = new RegExp(`^${path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(url.pathname);
      const operation = methods[method.toLowerCase()];
      return found && operation ? { operation, groups: found.groups ?? {} } : [];
    });
    if (matches.length !== 1) throw new Error(`${matches.length} operations are ${method} ${url.pathname}`);
    const { operation, groups } = matches[0]!;
    const parameters = (operation.parameters ?? []).map((parameter) => this.resolved(parameter));
    const inPath = Object.entries(groups).map(([name, value]) => [name, decodeURIComponent(value)]);
    const given = Object.fromEntries(
      [...inPath, ...url.searchParams].map(([name, text]) => {
        const { type } = parameters.find((parameter) => parameter.name === name)?.schema ?? {};
        return [name, type === 'integer' ? Number(text) : text];
      }),
    );
    this.check(`${operation.operationId} parameters`, given, {
      properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
      required: parameters.filter(({ required }) => required).map(({ name }) => name),
      additionalProperties: false,
    });
    const schema = operation.requestBody?.content['application/json'].schema ?? { const: null };
    this.check(`${operation.operationId} body`, body ?? null, { ...schema, additionalProperties: false });
    return { operation, given: { ...given, ...(body as object) } };
  }

  /** Adds to `facts` all else that such an answer must have. Throws unless GitHub could then have given it. */
  answer(operation: any, status: number, facts: unknown): unknown {
    const response = operation.responses[status];
    if (!response) throw new Error(`${operation.operationId} never answers ${status}`);
    const schema = this.resolved(response).content?.['application/json'].schema;
    if (!schema) return facts;
    const whole = this.completed(schema, facts);
    this.check(`${operation.operationId} ${status}`, whole, schema);
    return whole;
  }

  private check(what: string, value: unknown, schema: object): void {
    const linked = () => JSON.parse(JSON.stringify(schema).replaceAll('"#/components', '"github#/components'));
    const validate = this.validators.get(what) ?? this.ajv.compile(linked());
    this.validators.set(what, validate);
    if (!validate(value)) throw new Error(`${what}: ${this.ajv.errorsText(validate.errors)}`);
  }

  private resolved(node: any): any {
    const keys = node.$ref?.split('/').slice(1);
    return keys ? keys.reduce((at, key) => at[key], this.document) : node;
  }

  private completed(node: any, facts: any): unknown {
    const schema = this.resolved(node);
    const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
    if (facts === null || (facts === undefined && choices?.at(-1).type === 'null')) return null;
    if (choices) return this.completed(choices[0], facts);
    if (schema.type === 'array') return (facts ?? []).map((each) => this.completed(schema.items, each));
    if (schema.type === 'object') {
      const names = [...(schema.required ?? []), ...Object.keys(facts ?? {}).filter((key) => facts[key] !== undefined)];
      const field = (name: string) => {
        if (!schema.properties[name]) throw new Error(`GitHub's ${schema.title} has no field ${name}`);
        return [name, this.completed(schema.properties[name], facts?.[name])];
      };
      return Object.fromEntries(names.map(field));
    }
    const text = { uri: 'http://127.0.0.1/', 'date-time': '2026-01-01T00:00:00Z' }[schema.format] ?? '';
    return facts ?? schema.enum?.[0] ?? { string: text, integer: 0, number: 0, boolean: false }[schema.type];
  }
}
