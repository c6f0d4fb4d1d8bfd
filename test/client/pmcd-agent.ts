import { join } from 'node:path';
import { pcpSetting } from '../../src/os/pcp-conf.js';

/** Options that add a few of pmcd's own metrics to a private pmcd: values that no code of ours made. */
export const PMCD_AGENT = {
  agents: [`pmcd 2 dso pmcd_init ${join(pcpSetting('PCP_PMDAS_DIR'), 'pmcd/pmda_pmcd.so')}`],
  // These lines land inside "root { ... }".
  namespace: [
    'pmcd\n}',
    'pmcd {\nnumagents 2:0:2\npid 2:0:23\nhostname 2:0:21\nagent\nclient\ncontrol\npdu_in\npmlogger\n}',
    'pmcd.agent {\nstatus 2:4:1\n}',
    'pmcd.client {\nwhoami 2:6:0\nstart_date 2:6:1\n}',
    'pmcd.pdu_in {\nfetch 2:1:3\n}',
    'pmcd.pmlogger {\nport 2:3:0\n}',
    'pmcd.control {\ntimeout 2:0:4\nregister 2:0:8',
  ],
};
