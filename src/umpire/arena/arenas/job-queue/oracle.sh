# The files in oracle/ are in place. runit would take up to five seconds to notice the new service.
setsid runsv /etc/service/jobs > /dev/null 2>&1 &
until sv start jobs > /dev/null 2>&1; do sleep 0.05; done
