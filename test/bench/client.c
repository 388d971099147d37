// Talks to one slurmctld for the benchmark, far more cheaply than sbatch and scontrol.
// Each line of input is one RPC, and gets one line: "ok NANOSECONDS RESULT" or "failed 0 CAUSE".
//
//   hold UID PARTITION          submits a held job; gives its id
//   start UID PARTITION         submits a job that may start; gives its id
//   job UID PARTITION CPUS RESV submits such a job of four minutes, in the reservation or "-"
//   ask UID PARTITIONS CONSTRAINT EXCLUDED REQUIRED
//                               submits a held job; "-" leaves one of the last three out
//   take UID COUNT NODELIST     allocates COUNT nodes, among them NODELIST or "-"; gives the nodes
//   exclude JOB LIST            sets a job's excluded nodes
//   node NAME WEIGHT FEATURES   updates one node
//   sized UID PARTITIONS NODES GPUS CPUS MINUTES
//                               submits a job with that much on each node; "-" is no time limit
//   end JOB                     ends a running job, and has the scheduler look at the queue
//   backfilled -                gives how many jobs backfill has started since slurmctld began
//   sleep SECONDS               is no RPC, but sleeps by the clock that this process is on
#include <errno.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char result[1 << 20];

static job_desc_msg_t job_of(const char* uid) {
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.user_id = job.group_id = (uint32_t)atoi(uid);
    job.name = "bench";
    job.work_dir = "/";
    job.min_nodes = 1;
    job.time_limit = 10;
    return job;
}

static int submit(job_desc_msg_t job, char* partition, int held) {
    static char* environment[] = {"PATH=/usr/bin", NULL};
    job.partition = partition;
    job.script = "#!/bin/sh\ntrue\n";
    job.std_out = "/dev/null";
    job.environment = environment;
    job.env_size = 1;
    if (held) job.priority = 0;
    submit_response_msg_t* reply = NULL;
    if (slurm_submit_batch_job(&job, &reply) != SLURM_SUCCESS) return SLURM_ERROR;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    snprintf(result, sizeof result, "%u", reply->step_id.job_id);
#else
    snprintf(result, sizeof result, "%u", reply->job_id);
#endif
    slurm_free_submit_response_response_msg(reply);
    return SLURM_SUCCESS;
}

static char* unless_dash(char* word) {
    return strcmp(word, "-") == 0 ? NULL : word;
}

static job_desc_msg_t choosy_job_of(const char* uid, char* constraint, char* excluded,
                                    char* required) {
    job_desc_msg_t job = job_of(uid);
    job.features = unless_dash(constraint);
    job.exc_nodes = unless_dash(excluded);
    job.req_nodes = unless_dash(required);
    return job;
}

static job_desc_msg_t sized_job_of(const char* uid, const char* cpus, char* reservation) {
    job_desc_msg_t job = job_of(uid);
    job.min_cpus = job.cpus_per_task = job.pn_min_cpus = (uint16_t)atoi(cpus);
    job.reservation = unless_dash(reservation);
    job.time_limit = 4;
    return job;
}

static int take(const char* uid, const char* count, char* nodelist) {
    job_desc_msg_t job = job_of(uid);
    job.min_nodes = job.max_nodes = (uint32_t)atoi(count);
    job.req_nodes = unless_dash(nodelist);
    job.immediate = 1;
    resource_allocation_response_msg_t* reply = NULL;
    // Newer releases give an allocation to whoever asks, whichever user the request names.
    if (setegid(job.group_id) != 0 || seteuid(job.user_id) != 0) return SLURM_ERROR;
    const int outcome = slurm_allocate_resources(&job, &reply);
    if (seteuid(0) != 0 || setegid(0) != 0 || outcome != SLURM_SUCCESS) return SLURM_ERROR;
    snprintf(result, sizeof result, "%s", reply->node_list != NULL ? reply->node_list : "");
    slurm_free_resource_allocation_response_msg(reply);
    return SLURM_SUCCESS;
}

static int exclude(const char* id, char* list) {
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    update.step_id.job_id = (uint32_t)atoi(id);
#else
    update.job_id = (uint32_t)atoi(id);
#endif
    update.exc_nodes = list;
    return slurm_update_job(&update);
}

static int update_node(char* name, const char* weight, char* features) {
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = name;
    update.weight = (uint32_t)atoi(weight);
    update.features = update.features_act = features;
    return slurm_update_node(&update);
}

static int submit_sized(char** words) {
    job_desc_msg_t job = job_of(words[0]);
    job.min_nodes = job.max_nodes = job.num_tasks = (uint32_t)atoi(words[2]);
    char gpus[32];
    snprintf(gpus, sizeof gpus, "%s:%s",
             SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0) ? "gres/gpu" : "gres:gpu",
             words[3]);
    if (atoi(words[3]) > 0) job.tres_per_node = gpus;
    job.cpus_per_task = job.pn_min_cpus = (uint16_t)atoi(words[4]);
    job.min_cpus = job.min_nodes * job.pn_min_cpus;
    job.time_limit = unless_dash(words[5]) != NULL ? (uint32_t)atoi(words[5]) : INFINITE;
    return submit(job, words[1], 0);
}

// At a site it is slurmd's report of the end that has slurmctld schedule. Here it is a request to
// update no node, which slurmctld refuses, and then schedules all the same.
static int end_job(const char* id) {
    if (slurm_kill_job2(id, SIGKILL, 0, NULL) != SLURM_SUCCESS) return SLURM_ERROR;
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    return slurm_update_node(&update) != SLURM_SUCCESS && errno == ESLURM_INVALID_NODE_NAME
               ? SLURM_SUCCESS
               : SLURM_ERROR;
}

// Not in libslurm's headers.
void slurm_free_stats_response_msg(stats_info_response_msg_t* stats);

static int count_backfilled(void) {
    stats_info_request_msg_t request = {.command_id = STAT_COMMAND_GET};
    stats_info_response_msg_t* stats = NULL;
    if (slurm_get_statistics(&stats, &request) != SLURM_SUCCESS) return SLURM_ERROR;
    snprintf(result, sizeof result, "%u", stats->bf_backfilled_jobs);
    slurm_free_stats_response_msg(stats);
    return SLURM_SUCCESS;
}

static int sleep_for(double seconds) {
    const struct timespec length = {.tv_sec = (time_t)seconds,
                                    .tv_nsec = (long)((seconds - (double)(time_t)seconds) * 1e9)};
    return nanosleep(&length, NULL);
}

static int call(char* line) {
    char* words[7];
    for (int i = 0; i < 7; ++i) words[i] = line != NULL ? strsep(&line, " \n") : "";
    if (strcmp(words[0], "hold") == 0) return submit(job_of(words[1]), words[2], 1);
    if (strcmp(words[0], "start") == 0) return submit(job_of(words[1]), words[2], 0);
    if (strcmp(words[0], "job") == 0)
        return submit(sized_job_of(words[1], words[3], words[4]), words[2], 0);
    if (strcmp(words[0], "ask") == 0)
        return submit(choosy_job_of(words[1], words[3], words[4], words[5]), words[2], 1);
    if (strcmp(words[0], "take") == 0) return take(words[1], words[2], words[3]);
    if (strcmp(words[0], "exclude") == 0) return exclude(words[1], words[2]);
    if (strcmp(words[0], "node") == 0) return update_node(words[1], words[2], words[3]);
    if (strcmp(words[0], "sized") == 0) return submit_sized(words + 1);
    if (strcmp(words[0], "end") == 0) return end_job(words[1]);
    if (strcmp(words[0], "backfilled") == 0) return count_backfilled();
    if (strcmp(words[0], "sleep") == 0) return sleep_for(atof(words[1]));
    errno = EINVAL;
    return SLURM_ERROR;
}

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(void) {
    slurm_init(NULL);
    char* line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0; fflush(stdout)) {
        result[0] = '\0';
        const long long began = nanoseconds();
        if (call(line) == SLURM_SUCCESS) {
            printf("ok %lld %s\n", nanoseconds() - began, result);
        } else {
            printf("failed 0 %s\n", slurm_strerror(errno));
        }
    }
    return 0;
}
