import { needs } from '../../support/needs';
import { makeProject, summary } from './harness';
import { JAVA } from './java';

needs('gradle').describe('Gradle', () => {
  const project = makeProject(
    {
      ...JAVA,
      'settings.gradle': "rootProject.name = 'shop'\n",
      'build.gradle': `plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
test { useJUnitPlatform() }
`,
    },
    'septet-gradle ',
  );

  test('reads each test from the JUnit files, offline', async () => {
    const outcome = await project.judge({}, { base: undefined });
    expect(summary(outcome)).toBe('green');
    expect(outcome.tests.passed).toBe(2);
  });
});
