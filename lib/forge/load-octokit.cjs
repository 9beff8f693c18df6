// Octokit is an ES module. TypeScript would compile this import to a require, which Node before 20.19 refuses.
exports.loadOctokit = () => import('octokit');
