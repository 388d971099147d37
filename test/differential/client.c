// Talks to one slurmctld for the differential test, at a tenth of what squeue, sdiag and sbatch
// would cost. Each line of input is a request. The answer ends with a line "ok" or "failed CAUSE".
//
//   jobs UID    a line for each job of that user, or of "all", that is not over
//   updates     how many requests to update a job there have been, as sdiag counts them
//   wake        has the main scheduler make an ordinary pass within a second
//   flood COUNT UID GID ACCOUNT LICENCES
//               submits jobs of one CPU, each with another time limit; "-" leaves a field out
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>

enum { request_update_job = 3001 };  // the public headers do not have the numbers of the RPCs

static const char* or_dash(const char* text) {
    return text != NULL && text[0] != '\0' ? text : "-";
}

static char* unless_dash(char* word) {
    return strcmp(word, "-") == 0 ? NULL : word;
}

static const char* state_of(const job_info_t* job) {
    if ((job->job_state & JOB_COMPLETING) != 0) return "ending";
    switch (job->job_state & JOB_STATE_BASE) {
        case JOB_RUNNING: return "running";
        case JOB_SUSPENDED: return "suspended";
        case JOB_PENDING:
            return job->priority == 0 && job->state_reason != FAIL_BAD_CONSTRAINTS ? "held"
                                                                                   : "queued";
        default: return NULL;
    }
}

static int print_jobs(const char* uid) {
    job_info_msg_t* jobs = NULL;
    const int outcome = strcmp(uid, "all") == 0
                            ? slurm_load_jobs(0, &jobs, SHOW_ALL)
                            : slurm_load_job_user(&jobs, (uint32_t)atoi(uid), SHOW_ALL);
    if (outcome != SLURM_SUCCESS) return SLURM_ERROR;
    for (uint32_t i = 0; i < jobs->record_count; ++i) {
        const job_info_t* job = &jobs->job_array[i];
        if (state_of(job) == NULL) continue;
        char task[16] = "";
        if (job->array_task_id != NO_VAL) snprintf(task, sizeof task, "%u", job->array_task_id);
        printf("%s %s %s %s %lld %lld %lld %lld\n", job->name,
               or_dash(job->array_task_str != NULL ? job->array_task_str : task), state_of(job),
               or_dash(job->nodes), (long long)job->nice - NICE_OFFSET, (long long)job->submit_time,
               (long long)job->eligible_time, (long long)job->accrue_time);
    }
    slurm_free_job_info_msg(jobs);
    return SLURM_SUCCESS;
}

static int print_updates(void) {
    stats_info_request_msg_t request = {.command_id = STAT_COMMAND_GET};
    stats_info_response_msg_t* stats = NULL;
    if (slurm_get_statistics(&stats, &request) != SLURM_SUCCESS) return SLURM_ERROR;
    uint32_t updates = 0;
    for (uint32_t i = 0; i < stats->rpc_type_size; ++i) {
        if (stats->rpc_type_id[i] == request_update_job) updates = stats->rpc_type_cnt[i];
    }
    printf("%u\n", updates);
    return SLURM_SUCCESS;  // libslurm's function to free the answer is not in its headers
}

// slurmctld schedules after any request to update a node, even one that it refuses for naming none.
// So nothing changes that the watcher could notice.
static int wake(void) {
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    return slurm_update_node(&update) != SLURM_SUCCESS && errno == ESLURM_INVALID_NODE_NAME
               ? SLURM_SUCCESS
               : SLURM_ERROR;
}

static int flood(char** words) {
    static char* environment[] = {"PATH=/usr/bin", NULL};
    for (int i = 0; i < atoi(words[0]); ++i) {
        job_desc_msg_t job;
        slurm_init_job_desc_msg(&job);
        job.user_id = (uint32_t)atoi(words[1]);
        job.group_id = (uint32_t)atoi(words[2]);
        job.account = unless_dash(words[3]);
        job.licenses = unless_dash(words[4]);
        job.name = "flood";
        job.work_dir = "/";
        job.script = "#!/bin/sh\ntrue\n";
        job.environment = environment;
        job.env_size = 1;
        job.min_nodes = 1;
        job.pn_min_memory = 100;
        job.time_limit = 60 + (uint32_t)i;
        submit_response_msg_t* reply = NULL;
        if (slurm_submit_batch_job(&job, &reply) != SLURM_SUCCESS) return SLURM_ERROR;
        slurm_free_submit_response_response_msg(reply);
    }
    return SLURM_SUCCESS;
}

static int answer(char* line) {
    char* words[6];
    for (int i = 0; i < 6; ++i) words[i] = line != NULL ? strsep(&line, " \n") : "";
    if (strcmp(words[0], "jobs") == 0) return print_jobs(words[1]);
    if (strcmp(words[0], "updates") == 0) return print_updates();
    if (strcmp(words[0], "wake") == 0) return wake();
    if (strcmp(words[0], "flood") == 0) return flood(words + 1);
    errno = EINVAL;
    return SLURM_ERROR;
}

int main(void) {
    slurm_init(NULL);
    char* line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0; fflush(stdout)) {
        if (answer(line) == SLURM_SUCCESS) {
            puts("ok");
        } else {
            printf("failed %s\n", slurm_strerror(errno));
        }
    }
    return 0;
}
