import { checkConfiguration } from '../config/check.js';
import { formatProblem, isError } from '../config/problem.js';

/** What `--check` does in place of serving. */
export async function checkOnly(path: string | undefined): Promise<void> {
  const { problems } = await checkConfiguration(path);
  for (const problem of problems) console.error(formatProblem(problem));
  process.exitCode = problems.some(isError) ? 1 : 0;
}
