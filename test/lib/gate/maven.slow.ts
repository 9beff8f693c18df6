import { needs } from '../../support/needs';
import { edited, makeProject, summary } from './harness';
import { JAVA, SOURCE, TESTS } from './java';

const QUICK_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
const broken = edited(JAVA, SOURCE, '/ 10', '/ 5');

needs('mvn').describe('Maven', () => {
  const project = makeProject(
    {
      ...JAVA,
      '.mvn/jvm.config': QUICK_JVM,
      'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
    <argLine>${QUICK_JVM}</argLine></properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version><scope>test</scope>
  </dependency></dependencies>
  <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build>
</project>`,
    },
    'septet-maven ',
  );

  test('is green when a class moves to another package with its test', async () => {
    const moved = [SOURCE, TESTS].map((path) => [
      path.replace('shop', 'shop/money'),
      String(JAVA[path]).replace('shop', 'shop.money'),
    ]);
    const outcome = await project.judge({ src: null, ...Object.fromEntries(moved) });
    expect(summary(outcome)).toBe('green');
    expect(outcome.tests.passed).toBe(2);
  });

  test('is red with the failing test and its message', async () => {
    expect(summary(await project.judge(broken))).toMatch(/^red: .*PriceTest > takesATenth[^]*but was: <10>/);
  });

  test('sees through a test that expects the wrong value', async () => {
    const cheat = edited(JAVA, TESTS, '(5,', '(10,');
    expect(summary(await project.judge({ ...broken, ...cheat }))).toMatch(/^asks: .*earlier version.*takesATenth/);
  });
});
