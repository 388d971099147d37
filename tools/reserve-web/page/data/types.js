// The shapes of the API's answers.

/**
 * @typedef {object} Session
 * @property {'none'|'user'|'reader'|'administrator'} role
 * @property {?string} user
 * @property {boolean} by_proxy
 * @property {boolean} takes_tokens
 * @property {string} tag Each overview comes with that of the session that asked for it.
 */

/**
 * @typedef {object} ClusterNode
 * @property {string} name
 * @property {string} rack Empty, like the other texts, where there is none.
 * @property {string} gpuType
 * @property {number} gpus
 * @property {?number} gpusUsed Null, like the other loads, where it is unknown.
 * @property {?number} gpusFree
 * @property {number} cpus
 * @property {?number} cpusUsed
 * @property {string} state
 * @property {string} reason
 * @property {string} holder
 * @property {string} barred Why no team can be given it.
 * @property {boolean} failed
 * @property {?number[][]} borrowed On a held node: the number of other jobs, of scavengers and of
 *     short jobs, each with their GPUs or else CPUs. Empty if there are none, and null if unknown.
 * @property {Part[]} parts All that concern it.
 */

/**
 * A ClusterNode as it is sent: its values up to `borrowed`, in that order.
 * @typedef {[string, string, string, number, ?number, ?number, number, ?number, string, string,
 *     string, string, boolean, ?number[][]]} NodeRow
 */

/** @typedef {{start: number, end: number}} Span In seconds. No end is Infinity. */

/**
 * Nodes that have the same times in one reservation or drain, which is one of the last three.
 * @typedef {object} Part
 * @property {string} hostList
 * @property {ClusterNode[]} nodes
 * @property {Span[]} times In order.
 * @property {Reservation} [reservation]
 * @property {SlurmReservation} [inSlurm]
 * @property {string} [drainsFor] A team.
 */

/** @typedef {{part: Part, span: Span}} Block A part at one of its times. */

/** @typedef {{host_list: string, rows: number[][], times: [number, ?number][]}} SentPart */

/**
 * @typedef {object} Reservation
 * @property {number} id
 * @property {string} team
 * @property {'reservation'|'loan'|'stand_in'} kind
 * @property {string} lender
 * @property {string} stands_in_for
 * @property {string} repeat never, daily, weekdays, weekly, or days such as mon,wed.
 * @property {boolean} lend
 * @property {boolean} drain
 * @property {boolean} requeue
 * @property {boolean} replace_down
 * @property {number} keep_idle
 * @property {boolean} extra
 * @property {?number} max_time Of a job on its nodes, in seconds.
 * @property {string} reason
 * @property {string} manifest
 * @property {string} revision
 * @property {string} host_list
 * @property {Part[]} parts
 * @property {ClusterNode[]} nodes
 * @property {Span[]} times At which it holds any node.
 * @property {Span} span From the first start to the last end.
 */

/**
 * @typedef {object} SlurmReservation
 * @property {string} name Empty for those that PrivateData hides.
 * @property {boolean} maintenance
 * @property {boolean} whole_nodes
 * @property {boolean} repeats_further Than its times go.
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
 * @property {string[]} accounts
 * @property {string[]} groups
 * @property {string[]} users
 * @property {string[]} members The first few.
 * @property {?number} member_count Null until Slurm has answered.
 * @property {boolean} members_hidden
 * @property {string[]} leads Those that are listed.
 * @property {boolean} overflow
 * @property {string} own_qos The one in force; empty for none.
 * @property {string} own_qos_setting A name or "none"; empty where the site's applies.
 * @property {string} node_access
 * @property {boolean} has_settings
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
 * @property {?string[]} own_teams Of a limited viewer. Null while Slurm cannot tell their accounts.
 * @property {Record<string, number>} colours By team.
 * @property {string[]} leads The teams that the viewer leads.
 * @property {number} last_change
 * @property {number} last_sync When Slurm was last in step.
 * @property {string} node_access For teams that have the default.
 * @property {number} server_offset From UTC, in seconds.
 * @property {string} new_team_revision
 * @property {Reservation[]} reservations By team, then start.
 * @property {Team[]} teams
 * @property {ClusterNode[]} nodes
 */

/**
 * @typedef {object} RunningJob
 * @property {string} job
 * @property {string} user
 * @property {string} nodes
 * @property {?string} end
 * @property {?string} from When its node passes to the team, if that is later.
 * @property {boolean} requeueable
 * @property {boolean} requeued
 * @property {boolean} requeued_then
 */

/**
 * @typedef {object} StrandedJob
 * @property {string} job
 * @property {string} cause
 * @property {?string} from Null for at once.
 * @property {?string} until
 * @property {boolean} once_requeued
 */

/**
 * @typedef {object} Impact
 * @property {string[]} teams
 * @property {number} jobs_steered
 * @property {?string} jobs_steered_at Null for at once.
 * @property {StrandedJob[]} jobs_with_nowhere_to_run
 * @property {RunningJob[]} running_jobs_of_other_teams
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
 * @property {string[]} remarks
 * @property {string[]} warnings
 * @property {string} [nodes] Those that the server has picked, and for when.
 * @property {string} [start]
 * @property {?string} [end]
 */

/**
 * @typedef {object} SiteEvent
 * @property {number} id
 * @property {string} time
 * @property {string} kind
 * @property {?string} team
 * @property {string} text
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
 * @property {?number} undoes
 */

/**
 * @typedef {object} Write
 * @property {string} method
 * @property {string} path
 * @property {Record<string, unknown>} body
 */

export {};
