# The files in oracle/ are in place. runit would take up to five seconds to notice the new service.
setsid runsv /etc/service/records > /dev/null 2>&1 &
until sv start records > /dev/null 2>&1; do sleep 0.05; done
