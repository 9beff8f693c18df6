import fc from 'fast-check';
import { compareNotes } from '../../../domain/review/notes';
import cases from './fixtures/notes.json';

const bothWays = (a: string, b: string): string[] => [compareNotes(a, b), compareNotes(b, a)];

test.each(cases.pairs)('$a | $b', ({ a, b, allowed }) => {
  for (const verdict of bothWays(a, b)) expect(allowed).toContain(verdict);
});

test.each([
  ['Missing null check', '  missing   NULL check.\r\n'],
  ['Migration 0019 Is Not Applied', 'MIGRATION 0019 IS NOT APPLIED'],
  ['The token isn’t validated', "The token isn't validated"],
  ['Missing check in src/auth/login.ts', 'missing check in src/auth/login.ts.'],
  ['GET /users returns 500', 'GET /users returns 500.'],
  ['Off-by-one in the pager', 'off-by-one in the pager!'],
  ['refreshToken is never validated', '`refreshToken` is never validated'],
  ['Clé API exposée', 'clé API exposée'.normalize('NFD')],
  ['결제 블록에 테스트가 없음', '결제 블록에 테스트가 없음.'.normalize('NFD')],
  ['Миграция 0019 не применена', 'миграция 0019 не применена.'],
  ['支付模块没有测试', '支付模块没有测试。'],
])('a certain repeat: %s | %s', (a, b) => expect(bothWays(a, b)).toEqual(['same', 'same']));

test.each([
  ['Migration 0019 is not applied', 'Migration 19 was never applied'],
  ['Migration 0019 is not applied', 'Migrations 0019 and 0020 are not applied'],
  ['Missing null check in src/auth/login.ts', 'login.ts lacks a null check'],
  ['Missing null check in src/auth/login.ts:42', 'No null check in ./src/auth/login.ts'],
  ['refreshToken is never validated', 'The refresh token is not validated'],
  ['refreshToken is never validated', 'No validation of refresh_token'],
  ['Store.save() ignores errors', 'Errors are ignored by save()'],
  ['GET /users/:id returns 500', 'A 500 comes back from GET /users/{id}'],
  ['The limit of 1,000 rows is undocumented', 'No documentation for the 1000 rows limit'],
  ['The 30 s timeout is not in the spec', 'The spec omits the 30s timeout'],
  ['Criterion AC-2 is not met', 'AC2 remains unmet'],
  ['Webhook secrets are logged in plain text', 'Logging exposes the webhook secret'],
  ['Retries are not logged', 'No log of a retry'],
  ['The README omits the retry policy', 'Retry policy is undocumented'],
  ['No tests for read/write errors', 'Input/output errors have no tests'],
  ['Dates are not validated, e.g. leap days', 'No validation of dates, i.e. leap days pass'],
  ['마이그레이션 0019가 적용되지 않음', '0019 마이그레이션이 아직 적용되지 않았습니다'],
  ['결제 블록에 테스트가 없음', '결제 블록 테스트 누락'],
  ['마이그레이션 0019가 적용되지 않음', 'Migration 0019 is not applied'],
  ['支付模块没有测试', '缺少支付模块的测试'],
  ['決済ブロックにテストがない', '決済ブロックのテストが不足しています'],
  ['Нет тестов для блока оплаты', 'Блок оплаты не покрыт тестами'],
  ['Keine Tests für den Zahlungsblock', 'Der Zahlungsblock hat keine Tests'],
  ['La migration 0019 n’est pas appliquée', 'Migration 0019 toujours non appliquée'],
  ['لا توجد اختبارات لوحدة الدفع', 'وحدة الدفع بدون اختبارات'],
  ['भुगतान ब्लॉक के लिए परीक्षण नहीं हैं', 'भुगतान ब्लॉक में परीक्षण गायब हैं'],
  ['ไม่มีการทดสอบระบบชำระเงิน', 'ระบบชำระเงินยังขาดการทดสอบ'],
])('a probable repeat: %s | %s', (a, b) => expect(bothWays(a, b)).toEqual(['maybe', 'maybe']));

test.each([
  ['The client calls the server', 'The server calls the client'],
  ['Returns 404 instead of 400', 'Returns 400 instead of 404'],
  ['The token is validated', 'The token is not validated'],
  ['The token is valid', 'The token is invalid'],
  ['Fails when count < limit', 'Fails when count > limit'],
  ['Uses == on secrets', 'Uses === on secrets'],
  ['Fails for -1', 'Fails for 1'],
  ['No C# example', 'No C example'],
  ['Waits 5 ms', 'Waits 5 s'],
  ['The limit is 10 MB', 'The limit is 10 Mb'],
  ['The flag -v is ignored', 'The flag -V is ignored'],
  ['userId is unset', 'userID is unset'],
  ['`Config` is unused', '`config` is unused'],
  ['src/App.ts is unused', 'src/app.ts is unused'],
  ['Rejects "a b"', 'Rejects "a  b"'],
  ['Grows as n²', 'Grows as n2'],
  ['It is now here', 'It is nowhere'],
  ['테스트가 있음', '테스트가 없음'],
  ['客户端调用服务器', '服务器调用客户端'],
  ['🔥', '🐛'],
])('never merged: %s | %s', (a, b) => expect(bothWays(a, b)).not.toContain('same'));

test.each([
  ['Waits 1.5 s between retries', 'Waits 15 s between retries'],
  ['Waits 0.5 s between retries', 'Waits 0.005 s between retries'],
  ['Breaks on v1.2.3', 'Breaks on v1.2.4'],
  ['Stage 2 of migration 0019 fails', 'Stage 3 of migration 0019 fails'],
  ['AC-2 is not met', 'NFR-2 is not met'],
  ['PUT /users returns 500', 'PATCH /users returns 500'],
  ['get /users returns 500', 'delete /users returns 500'],
  ['GET /users returns 500', 'GET /orders returns 500'],
  ['GET /users returns 500', 'GET /users/:id returns 500'],
  ['GET /users returns 500', 'GET /admin/users returns 500'],
  ['GET /users returns 500', 'GET /users returns 404'],
  ['No tests for src/a/index.ts', 'No tests for src/b/index.ts'],
  ['No tests for a.ts', 'No tests for b.ts'],
  ['No tests for auth/login', 'No tests for auth/logout'],
  ['Unused import in login.ts', 'Unused import in login.js'],
  ['Unused import in src\\login.py', 'Unused import in src\\logout.py'],
  ['Unchecked error at db.go:12', 'Unchecked error at db.go:87'],
  ['user_id is never validated', 'order_id is never validated'],
  ['MAX_RETRIES is ignored', 'MAX_DELAY is ignored'],
  ['user.name is not escaped', 'user.email is not escaped'],
  ['parse() swallows errors', 'format() swallows errors'],
  ['`parse` swallows errors', '`format` swallows errors'],
  ['TokenStore has no tests', 'SessionStore has no tests'],
  ['--force is undocumented', '--quiet is undocumented'],
  ['src/auth/login.ts has no licence header', 'SQL injection in src/auth/login.ts'],
  ['The cache is not cleared', 'The password is not hashed'],
  ['There are no tests for the parser', 'There is no changelog entry for the release'],
  ['Missing rate limit', 'Missing changelog'],
  ['refreshToken이 검증되지 않음', 'accessToken이 검증되지 않음'],
  ['GET /users가 500을 반환함', 'POST /users가 500을 반환함'],
  ['src/login.ts에 null 검사 없음', 'src/logout.ts에 null 검사 없음'],
  ['README에 재시도 정책이 없음', '웹훅 비밀 값이 평문으로 기록됨'],
  ['迁移0019未应用', '迁移0020未应用'],
  ['マイグレーション１９が未適用', 'マイグレーション２０が未適用'],
  ['الترحيل ١٩ غير مطبق', 'الترحيل ٢٠ غير مطبق'],
  ['文档缺少重试策略', '密钥以明文写入日志'],
  ['В README нет политики повторов', 'Секреты пишутся в журнал открытым текстом'],
  ['Le README omet la politique de relance', 'Les secrets sont journalisés en clair'],
])('told apart: %s | %s', (a, b) => expect(bothWays(a, b)).toEqual(['different', 'different']));

const word = fc.constantFrom(
  ...'token not the store before client 19 20 GET a.ts userId < 테스트 없음 支付'.split(' '),
);
const words = fc.array(word, { minLength: 1, maxLength: 8 });
const title = fc.oneof(
  fc.string({ unit: 'binary' }),
  words.map((all) => all.join(' ')),
);

test('any title repeats itself, and the order of the two does not matter', () => {
  fc.assert(
    fc.property(title, title, (a, b) => compareNotes(a, a) === 'same' && compareNotes(a, b) === compareNotes(b, a)),
    { seed: 1, numRuns: 1000 },
  );
});

test('the same words in another order are a probable repeat, and one word more is never a certain one', () => {
  fc.assert(
    fc.property(words, word, fc.nat(), (all, extra, position) => {
      const at = position % all.length;
      const [written, turned] = [all.join(' '), [...all.slice(at), ...all.slice(0, at)].join(' ')];
      expect(compareNotes(written, turned)).toBe(written === turned ? 'same' : 'maybe');
      expect(compareNotes(written, all.toSpliced(at, 0, extra).join(' '))).not.toBe('same');
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test.each(['a', '/', 'a.', '1 ', '1:', '`', '가', 'a_b '])('a huge title of %j is compared to its end', (unit) => {
  const long = unit.repeat(200_000);
  expect(compareNotes(`${long} works`, `${long} fails`)).not.toBe('same');
});
