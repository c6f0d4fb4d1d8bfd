import { compileLogTime } from '../fields/log-time.js';
import { withMonthAndMinuteSwapped } from '../fields/time-pattern.js';
import { refusal, warning, type Path, type Problems } from './problems.js';

export function* checkTimeFormat(path: Path, format: string): Problems {
  try {
    compileLogTime(format, { timezone: 'UTC' });
  } catch (error) {
    return yield refusal(path, error);
  }
  const meant = withMonthAndMinuteSwapped(format);
  if (meant)
    yield warning(path, `month and minute are swapped in "${format}"`, `MM is the month, so write ${meant}`);
}
