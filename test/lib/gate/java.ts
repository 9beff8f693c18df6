import type { Files } from '../../support/repo';

export const SOURCE = 'src/main/java/shop/Price.java';
export const TESTS = 'src/test/java/shop/PriceTest.java';
export const JAVA: Files = {
  [SOURCE]: 'package shop;\n\npublic class Price { static int tax(int amount) { return amount / 10; } }\n',
  [TESTS]: `package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.*;

class PriceTest {
  @Test void takesNothingOfNothing() { assertEquals(0, Price.tax(0)); }
  @Test void takesATenth() { assertEquals(5, Price.tax(50)); }
}
`,
};
