import type { JSX } from 'preact';
import { useKept } from './kept';

type Values = Record<string, string | boolean>;
type Named<Form, Type> = { [Name in keyof Form & string]: Form[Name] extends Type ? Name : never }[keyof Form & string];

interface FormFields<Form> {
  values: Form;
  /** A text without its outer spaces, unless it is empty. */
  given(name: Named<Form, string>): string | undefined;
  /** One with no placeholder must be filled. */
  field(name: Named<Form, string>, label: string, more?: { placeholder?: string; list?: string }): JSX.Element;
  check(name: Named<Form, boolean>, label: string): JSX.Element;
  reset(values: Partial<Form>): void;
}

/** A form's fields, which stay as they were filled in while the person looks at something else. */
export function useForm<Form extends Values>(key: string, initial: Form): FormFields<Form> {
  const [values, change] = useKept(key, initial);
  const set = (name: string, value: string | boolean): void => change((now) => ({ ...now, [name]: value }));
  return {
    values,
    given: (name) => String(values[name]).trim() || undefined,
    field: (name, label, { placeholder, list } = {}) => (
      <label class="field">
        {label}
        <input
          required={!placeholder}
          pattern={placeholder ? undefined : '.*\\S.*'}
          placeholder={placeholder}
          list={list}
          value={String(values[name])}
          onInput={(event) => set(name, event.currentTarget.value)}
        />
      </label>
    ),
    check: (name, label) => (
      <label class="check">
        <input type="checkbox" checked={values[name] === true} onChange={() => set(name, !values[name])} />
        {label}
      </label>
    ),
    reset: (some) => change((now) => ({ ...now, ...some })),
  };
}
