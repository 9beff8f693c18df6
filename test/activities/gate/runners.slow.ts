import { needs } from '../../support/needs';
import { reportedIn } from './reported';

needs('go').describe('Go modules in subfolders', () => {
  const TEST = 'package price\nimport "testing"\nfunc TestTax(t *testing.T) {}\n';
  const reported = reportedIn({
    'backend/go.mod': 'module example.com/api/v2\ngo 1.21\n',
    'backend/price/price_test.go': TEST,
    'tools/go.mod': 'module example.com/cli\ngo 1.21\n',
    'tools/price/price_test.go': TEST,
  });

  test('have their own files', async () => {
    expect((await reported('(cd backend && go test ./...) && go -C tools test ./...')).results).toEqual([
      'passed backend/price/price_test.go > TestTax',
      'passed tools/price/price_test.go > TestTax',
    ]);
  });
});
