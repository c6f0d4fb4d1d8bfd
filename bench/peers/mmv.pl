# Times PCP::MMV. Usage: mmv.pl FILE UPDATES. Prints CPU nanoseconds for one update through a handle.
use strict;
use PCP::MMV;
use Time::HiRes qw(clock_gettime CLOCK_PROCESS_CPUTIME_ID);

my ($path, $updates) = @ARGV;
my @metrics = (['metric0', 0, MMV_TYPE_U64, MMV_INDOM_NULL, mmv_units(0, 0, 1, 0, 0, 0), MMV_SEM_COUNTER]);
my $file = mmv_stats_init($path, 2, 0, \@metrics, []) or die "cannot create $path";
my $atom = mmv_lookup_value_desc($file, 'metric0', '');

my $start = clock_gettime(CLOCK_PROCESS_CPUTIME_ID);
mmv_inc_value($file, $atom, 1) for 1 .. $updates;
print((clock_gettime(CLOCK_PROCESS_CPUTIME_ID) - $start) * 1e9 / $updates, "\n");
