// The shapes of the API's answers.

/**
 * @typedef {object} Session
 * @property {'none'|'user'|'reader'|'administrator'} role
 * @property {?string} user
 * @property {boolean} by_proxy
 * @property {boolean} takes_tokens
 */

/**
 * @typedef {object} ClusterNode
 * @property {string} name
 * @property {string} rack Empty, like the other texts, where there is none.
 * @property {string} gpuType
 * @property {number} gpus
 * @property {number} gpusUsed
 * @property {number} gpusFree
 * @property {number} cpus
 * @property {number} cpusUsed
 * @property {string} state
 * @property {string} reason
 * @property {string} holder
 * @property {string} barred Why no team can be given it.
 * @property {string} slurmReservation The site's own that has it now, or next.
 */

/**
 * A ClusterNode as it is sent: its values, in that order.
 * @typedef {[string, string, string, number, number, number, number, number, string, string,
 *     string, string, string]} NodeRow
 */

/**
 * @typedef {object} Reservation
 * @property {string} nodes
 * @property {string} start
 * @property {?string} end
 * @property {boolean} active
 * @property {boolean} lend
 * @property {string} reason
 * @property {string[]} notes
 */

/**
 * @typedef {object} Team
 * @property {string} name
 * @property {string} revision
 * @property {string} nodes
 * @property {number} node_count
 * @property {number} gpus
 * @property {?number} gpus_used Null while Slurm does not answer.
 * @property {number} gpus_used_by_others
 * @property {?number} waiting
 * @property {Reservation[]} reservations
 * @property {string[]} accounts
 * @property {string[]} groups
 * @property {string[]} users
 * @property {string[]} members The first few.
 * @property {number} member_count
 * @property {boolean} members_hidden
 * @property {string[]} leads Those that are listed.
 * @property {boolean} overflow
 * @property {string} node_access
 * @property {string} manifest
 */

/**
 * @typedef {object} Overview
 * @property {'shared'|'deny'} default_policy
 * @property {'enforce'|'audit'|'off'} mode
 * @property {string} always_shared
 * @property {string} policy_file
 * @property {string} policy_trouble
 * @property {string} slurm_trouble
 * @property {?string} slurm_last_seen
 * @property {?string} teams_from
 * @property {?number} waiting
 * @property {boolean} is_limited To the viewer's own teams.
 * @property {boolean} hides_teams By PrivateData, as is the next.
 * @property {boolean} hides_nodes
 * @property {string[]} leads The teams that the viewer leads.
 * @property {number} last_change
 * @property {string} new_team_revision
 * @property {Team[]} teams
 * @property {ClusterNode[]} nodes
 */

/**
 * @typedef {object} Impact
 * @property {string[]} teams
 * @property {number} jobs_steered
 * @property {{job: string, cause: string}[]} jobs_with_nowhere_to_run
 * @property {{job: string, user: string, nodes: string, end: ?string, requeued: boolean,
 * requeued_then: boolean}[]} running_jobs_of_other_teams
 * @property {number} unseen_jobs_with_nowhere_to_run
 * @property {number} unseen_running_jobs
 */

/**
 * @typedef {object} WriteResult
 * @property {boolean} changed
 * @property {?number} change
 * @property {boolean} in_step
 * @property {string[]} changes
 * @property {Impact} impact
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Change
 * @property {number} change
 * @property {string} time
 * @property {string} user
 * @property {?string} via
 * @property {string} command
 * @property {?string} reason
 * @property {string[]} teams
 * @property {string[]} changes
 */

/** @typedef {{method: string, path: string, body: Record<string, unknown>}} Write */

export {};
